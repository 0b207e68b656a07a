#!/usr/bin/env python3
"""Strong scaling of a whole fit, beside a cost model that is calibrated on smaller inputs.

The model is seconds = fixed + per_sample * samples / ranks, fitted to one rank at a quarter and at
half of the samples. It leaves out the writing, which depends on the file system. A case is
`KxN:METHOD`, as in 32x8e6:noisy. The script needs NumPy.
"""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

PROGRAM = os.environ.get("ORTHANT", str(Path(__file__).resolve().parents[2] / "build" / "orthant"))
RECIPES = {
    "nonneg": [],
    "ica": ["--distribution", "laplace"],
    "noisy": ["--distribution", "laplace", "--noise", "0.1"],
}


def simulate(data: Path, k: str, samples: int, method: str) -> None:
    size = ["-k", k, "--samples", str(samples)]
    subprocess.run(
        [PROGRAM, "simulate", "-o", data, "--force", *size, *RECIPES[method]], check=True
    )
    os.sync()


def before_writing(run: dict[str, Any]) -> float:
    return float(run["total_seconds"] - run["time"]["write"])


def fastest(data: Path, k: str, method: str, ranks: int, repeats: int) -> dict[str, Any]:
    output = data.with_name("result.h5")
    command = ["mpirun", "-n", str(ranks), PROGRAM, "fit", str(data), "-o", str(output), "-k", k]
    command += ["--method", method, "--threads", "1", "--quiet", "--json"]
    runs = []
    for _ in range(repeats):
        output.unlink(missing_ok=True)
        runs.append(json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout))
    return min(runs, key=before_writing)


def study(case: str, rank_counts: list[int], repeats: int, data: Path) -> None:
    size, method = case.split(":")
    k, samples = size.split("x")[0], int(float(size.split("x")[1]))
    smaller, seconds = [samples // 4, samples // 2], []
    for count in smaller:
        simulate(data, k, count, method)
        seconds.append(before_writing(fastest(data, k, method, 1, repeats)))
    per_sample, fixed = np.polyfit(smaller, seconds, 1)
    simulate(data, k, samples, method)
    runs = [fastest(data, k, method, ranks, repeats) for ranks in rank_counts]
    for ranks, run in zip(rank_counts, runs, strict=True):
        speed_up = runs[0]["time"]["passes"] / run["time"]["passes"]
        cells = [case, str(ranks), *(f"{part:.2f}" for part in run["time"].values())]
        cells += [f"{before_writing(run):.2f}", f"{fixed + per_sample * samples / ranks:.2f}"]
        cells += [f"{speed_up * rank_counts[0] / ranks:.0%}", str(run["collectives"])]
        print("|", " | ".join(cells), "|", flush=True)
    print(f"{case}: fixed {fixed:.2f} s, {1e9 * per_sample:.0f} ns per sample")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "cases", nargs="*", default=["32x16e6:nonneg", "32x16e6:ica", "32x4e6:noisy"]
    )
    parser.add_argument("--ranks", default="1,2")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    heads = "Case, Ranks, Read, Passes, Reduction, Root, Write, Sum, Model, Efficiency, Collectives"
    print("|", heads.replace(",", " |"), "|")
    with tempfile.TemporaryDirectory() as folder:
        for case in arguments.cases:
            ranks = [int(count) for count in arguments.ranks.split(",")]
            study(case, ranks, arguments.repeats, Path(folder) / "x.h5")


if __name__ == "__main__":
    main()
