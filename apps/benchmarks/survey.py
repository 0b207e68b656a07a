#!/usr/bin/env python3
"""Times every path through Orthant at two sizes, a factor of ten apart, beside a peer.

Arguments pick the cases whose names contain them. It needs what peers.py needs, and a build with
benchmarks. Each time is that of a whole process, from file to file.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.io import wavfile

HERE = Path(__file__).resolve().parent
PROGRAM = os.environ.get("ORTHANT", str(HERE.parents[1] / "build" / "orthant"))
Array = NDArray[np.floating]


def as_hdf5(x: Array, **how: object) -> str:
    with h5py.File("x.h5", "w") as file:
        file.create_dataset("x", data=x, **how)
    return "x.h5"


def as_counts(x: Array) -> Array:
    return np.round(x * (30000 / abs(x).max())).astype("i2")


def with_mask(x: Array) -> str:
    np.save("mask.npy", np.arange(len(x)) % 1000 < 700)
    return as_hdf5(x)


def with_gaps(x: Array) -> str:
    return as_hdf5(np.where(np.random.default_rng(0).random(x.shape) < 0.05, np.nan, x))


def as_npy(x: Array) -> str:
    np.save("x.npy", x)
    return "x.npy"


def as_text(x: Array) -> str:
    np.savetxt("x.csv", x, "%.7g", ",")
    return "x.csv"


def as_wav(x: Array) -> str:
    wavfile.write("x.wav", 8000, as_counts(x))
    return "x.wav"


def as_tiff(x: Array) -> str:
    pages = [Image.fromarray(page.reshape(-1, 1000).copy()) for page in x.T]
    pages[0].save("x.tiff", save_all=True, append_images=pages[1:])
    return "x.tiff"


@dataclass
class Case:
    name: str
    options: str = ""
    peer: str = "fastica-eigh"
    k: int = 13
    channels: int = 0
    samples: int = 3_000_000  # the larger size
    recipe: str = ""
    store: Callable[[Array], str] | None = None
    # In place of the fit, which then runs untimed.
    command: str = ""
    launcher: str = ""


def noisy(
    name: str, options: str, kind: str = "laplace", k: int = 13, peer: str = "picard-o"
) -> Case:
    recipe = f"--distribution {kind} --noise 0.2"
    return Case(f"noisy {name}", f"--method noisy {options}", peer, k, 2 * k + 3, 1_000_000, recipe)


def cases() -> Iterator[Case]:
    for k, samples in [(3, 10_000_000), (13, 3_000_000), (50, 1_000_000), (200, 500_000)]:
        yield Case(f"nonneg k={k}", k=k, samples=samples)
        yield Case(f"nonneg, noise, k={k}", k=k, samples=samples, recipe="--noise 0.05")
        signed = "--distribution laplace,mixture"
        yield Case(f"signed by default k={k}", k=k, samples=samples, recipe=signed)
        yield Case(f"ica k={k}", "--method ica", k=k, samples=samples, recipe=signed)
    yield Case("ica fastica", "--method ica --optimizer fastica", recipe="--distribution laplace")
    for refinement in ("none", "shape", "floor", "cone", "mixture"):
        yield Case(f"refine {refinement}", f"--refine {refinement}")
    for optimizer in ("gradient", "pca"):
        yield Case(f"paper's {optimizer}", f"--optimizer {optimizer} --max-iterations 200")
    for channels, samples in [(400, 500_000), (3000, 50_000)]:
        yield Case(f"d={channels}", channels=channels, samples=samples, recipe="--noise 0.02")
    yield Case(
        "scalapack",
        "--eigensolver scalapack",
        channels=1500,
        samples=50_000,
        launcher="mpirun -n 2",
    )

    for k in (3, 13, 50):
        yield noisy(f"k={k}", "", k=k)
    for prior in ("exponential", "laplace", "binary"):
        yield noisy(prior, f"--prior {prior}", prior)
    yield noisy("gaussian", "--prior gaussian --noise diagonal", "gaussian", peer="factors")
    yield noisy("diagonal", "--noise diagonal")
    yield noisy("full", "--noise full --prior laplace")
    yield noisy("variances", "--posterior-variance")
    for e_step in ("per-sample-ep", "mean-field", "linear-response"):
        yield noisy(e_step, f"--e-step {e_step}")
    yield noisy("exact", "--e-step exact", k=3)
    for optimizer in ("em", "adaptive-em", "bfgs", "vb-em"):
        yield noisy(f"paper's {optimizer}", f"--optimizer {optimizer} --max-iterations 30", k=3)
    gaps = noisy("gaps", "", peer="picard-o")
    gaps.store = with_gaps
    yield gaps

    yield Case("float64", "--precision double", store=lambda x: as_hdf5(x.astype(float)))
    yield Case("int16", store=lambda x: as_hdf5(as_counts(x)))
    yield Case("gzip", store=lambda x: as_hdf5(as_counts(x), compression="gzip"))
    yield Case("masked", "--mask mask.npy", store=with_mask)
    yield Case("streamed", "--memory 16M")
    yield Case("npy", store=as_npy)
    yield Case("npy, Fortran order", store=lambda x: as_npy(np.asfortranarray(x)))
    yield Case("text", samples=1_000_000, store=as_text)
    yield Case("WAV", store=as_wav)
    yield Case("TIFF", store=as_tiff)
    yield Case("10 restarts", "--restarts 10")

    for name, command, peer in [
        ("apply", "apply result.h5 mix.h5 -o out.h5", "apply"),
        ("rebuild", "rebuild result.h5 mix.h5 --drop 0 -o out.h5", "rebuild"),
        ("report", "report result.h5 -o out.h5", "read"),
        ("score", "score result.h5 mix.h5", "score"),
        ("info", "info --sums mix.h5", "read"),
        ("simulate", "simulate -k 13 --samples {samples} -o out.h5", "simulate"),
    ]:
        yield Case(name, peer=peer, command=f"{PROGRAM} {command}")
    yield Case("C++ API", command=f"{Path(PROGRAM).parent}/api_benchmark mix.h5 13")


def seconds(*command: str, repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        Path("out.h5").unlink(missing_ok=True)
        start = time.perf_counter()
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        times.append(time.perf_counter() - start)
        if done.returncode not in (0, 3):
            sys.exit(done.stderr)
        if times[-1] > 3:
            break
    return min(times)


def measure(case: Case, samples: int, seed: int, with_peer: bool) -> tuple[float, float]:
    size = f"-k {case.k} --channels {case.channels or case.k} --samples {samples} --seed {seed}"
    seconds(PROGRAM, *f"simulate -o mix.h5 --force {size} {case.recipe}".split())
    data = "mix.h5"
    if case.store:
        with h5py.File(data) as file:
            data = case.store(file["x"][()])
    fit = f"{case.launcher} {PROGRAM} fit {data} -k {case.k} {case.options} --force -o"
    if case.command:
        seconds(*fit.split(), "result.h5")
    own = seconds(*(case.command.format(samples=samples) or f"{fit} out.h5").split(), repeats=2)
    peer = [sys.executable, str(HERE / "peers.py"), case.peer, data, "out.h5", str(case.k)]
    return own, seconds(*peer) if with_peer else float("nan")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=[""])
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    print(
        "| Case | Size | A tenth, s | Whole, s | Peer | A tenth, s | Whole, s |\n"
        + "|---" * 7
        + "|"
    )
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for case in cases():
            if not any(name in case.name for name in arguments.names):
                continue
            (small, peer_small), (large, peer_large) = (
                measure(case, samples, arguments.seed, not arguments.no_peers)
                for samples in (case.samples // 10, case.samples)
            )
            size = f"{case.channels or case.k} x {case.samples / 1e6:g}M"
            figures = (
                f"{small:.2f} | {large:.2f} | {case.peer} | {peer_small:.2f} | {peer_large:.2f}"
            )
            print(f"| {case.name} | {size} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
