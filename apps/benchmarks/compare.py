#!/usr/bin/env python3
"""Times Orthant and its peers as whole processes, from one HDF5 file to a file of sources.

Needs GNU time, h5py, scikit-learn and python-picard. A case is `KxN[:DISTRIBUTION[:NOISE]]`, as in
32x4e6:exponential:0.1, or `FILE.h5:K`.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import h5py
import numpy as np
from peers import PEERS
from scipy.optimize import linear_sum_assignment

HERE = Path(__file__).resolve().parent
PROGRAM = os.environ.get("ORTHANT", str(HERE.parents[1] / "build" / "orthant"))
OWN = {"orthant": [], "orthant-ica": ["--method", "ica"]}


def measure(command: list[str], output: Path, repeats: int) -> tuple[float, float]:
    """The least wall time in seconds, and the peak memory in MB."""
    seconds = []
    for _ in range(repeats):
        output.unlink(missing_ok=True)
        start = time.perf_counter()
        done = subprocess.run(["time", "-f", "%M", *command], stderr=subprocess.PIPE, check=True)
        seconds.append(time.perf_counter() - start)
    return min(seconds), int(done.stderr.split()[-1]) / 1e3


def accuracy(data: Path, output: Path) -> str:
    """The Amari distance for sources of unit variance, and the mean column angle."""
    with h5py.File(data) as truth, h5py.File(output) as result:
        if "truth/mixing" not in truth:
            return "- | -"
        wanted, found = truth["truth/mixing"][()], result["mixing"][()].astype(float)
        rows = slice(0, 200_000)
        k = found.shape[1]
        has_sources = "truth/sources" in truth
        if has_sources:
            wanted = wanted * truth["truth/sources"][rows].reshape(-1, k).std(axis=0)
        found = found * result["sources"][rows].reshape(-1, k).std(axis=0)
    size = abs(np.linalg.pinv(found) @ wanted)
    amari = sum((size.sum(a) / size.max(a) - 1).sum() for a in (0, 1)) / (2 * k * (k - 1))
    cosines = abs(found.T @ wanted) / np.outer(
        *(np.linalg.norm(m, axis=0) for m in (found, wanted))
    )
    angles = np.degrees(np.arccos(cosines[linear_sum_assignment(-cosines)].clip(max=1)))
    return (f"{amari:.1e}" if has_sources else "-") + f" | {angles.mean():.3f}"


def prepare(case: str, folder: Path) -> tuple[Path, str]:
    first, *rest = case.split(":")
    if first.endswith(".h5"):
        return Path(first), rest[0]
    k, samples = first.split("x")
    distribution, noise = rest + ["exponential", "0"][len(rest) :]
    options = ["-k", k, "--samples", str(int(float(samples))), "--distribution", distribution]
    data = folder / "x.h5"
    subprocess.run(
        [PROGRAM, "simulate", "-o", data, "--force", "--noise", noise, *options], check=True
    )
    os.sync()
    return data, k


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=["8x16e6", "32x4e6", "128x1e6"])
    parser.add_argument("--tools", default="orthant,fastica-eigh", help=",".join([*OWN, *PEERS]))
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    print(
        "| Case | Tool | Seconds | Times the first | Peak MB | Amari | Angle |\n" + "|---" * 7 + "|"
    )
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "result.h5"
        for case in arguments.cases:
            data, k = prepare(case, Path(folder))
            first = 0.0
            for tool in arguments.tools.split(","):
                command = [sys.executable, str(HERE / "peers.py"), tool, str(data), str(output), k]
                if tool in OWN:
                    command = [PROGRAM, "fit", str(data), "-o", str(output), "-k", k, "--quiet"]
                    with h5py.File(data) as file:
                        command += ["--channel-axis", str(file["x"].ndim - 1)]
                seconds, peak = measure(command + OWN.get(tool, []), output, arguments.repeats)
                first = first or seconds
                figures = f"{seconds:.2f} | {seconds / first:.1f} | {peak:.0f}"
                print(
                    f"| {Path(case).name} | {tool} | {figures} | {accuracy(data, output)} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
