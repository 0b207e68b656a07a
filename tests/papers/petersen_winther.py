#!/usr/bin/python3
"""Redoes the experiments in Petersen and Winther's slides, "The EM algorithm in ICA" (2005)."""

import argparse
import itertools
import json
import os
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py
import numpy as np

PROGRAM = os.environ.get("ORTHANT", Path(__file__).resolve().parents[2] / "build" / "orthant")
OPTIMIZERS = ("em", "adaptive-em", "bfgs", "lbfgs")
DEVIATION = np.sqrt(0.505)  # of the sources; the program's have unit variance
EXAMPLE = np.array([[1, 0.707], [0, 0.707]])
EXAMPLE_START = np.array([[1, -0.3], [0.3, 1]])


def fit(x, start, variance, optimizer, iterations=1500):
    """The history's passes and objectives, and the final mixing matrix."""
    with tempfile.TemporaryDirectory() as folder:
        data, result = Path(folder) / "x.h5", Path(folder) / "result.h5"
        with h5py.File(data, "w") as file:
            file["x"], file["mixing"] = x, start * DEVIATION
        options = (
            "--method noisy -k 2 --prior mixture:0.5/0/1:0.5/0/0.01 --e-step exact --threads 1 "
            f"--precision double --no-sources --noise-variance {variance} --tolerance 1e-10 "
            f"--optimizer {optimizer} --max-iterations {iterations}"
        )
        done = subprocess.run(
            [PROGRAM, "fit", data, "-o", result, "--init", data, *options.split()],
            capture_output=True,
            check=False,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        )
        if done.returncode not in (0, 3):
            raise SystemExit(done.stderr.decode())
        with h5py.File(result) as file:
            names = ("history/passes", "history/objective", "mixing")
            return [file[name][()] for name in names]


def observe(mixing, variance, rng):
    sources = rng.normal(size=(1000, 2)) * rng.choice([1, 0.1], size=(1000, 2))
    return sources @ mixing.T + np.sqrt(variance) * rng.normal(size=(1000, 2))


def count_passes(mixing, start, rng):
    """Each optimiser's passes until within 1e-6 of the likelihood's maximum near the truth."""
    x = observe(mixing, 0.01, rng)
    best = fit(x, mixing, 0.01, "lbfgs")[1][-1]
    counts = {}
    for optimizer in OPTIMIZERS:
        passes, objective, _ = fit(x, start, 0.01, optimizer)
        counts[optimizer] = passes[objective <= best + 1e-6].min(initial=np.inf)
    return counts


def first_step(variance, optimizer):
    """How far one iteration moves A, from a start that fits the covariance but is turned."""
    x = observe(EXAMPLE, variance, np.random.default_rng(0))
    start = EXAMPLE @ np.array([[np.cos(0.3), -np.sin(0.3)], [np.sin(0.3), np.cos(0.3)]])
    moved = fit(x, start, variance, optimizer, iterations=1)[2] / DEVIATION
    return min(
        np.linalg.norm(moved[:, order] * signs - start)
        for order in ([0, 1], [1, 0])
        for signs in itertools.product([1, -1], repeat=2)
    )


def run_all(matrices, seed):
    def example(draw):
        return count_passes(EXAMPLE, EXAMPLE_START, np.random.default_rng([seed, 0, draw]))

    def random_case(draw):
        rng = np.random.default_rng([seed, 1, draw])
        return count_passes(rng.normal(size=(2, 2)), rng.normal(size=(2, 2)), rng)

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        examples = list(pool.map(example, range(5)))
        cases = list(pool.map(random_case, range(matrices)))
    figures = {"example": {}, "shares": {}, "median": {}, "steps": {}}
    for optimizer in OPTIMIZERS:
        passes = np.array([case[optimizer] for case in cases])
        bands = (passes <= 50, (passes > 50) & (passes <= 100), passes > 100)
        figures["shares"][optimizer] = [100 * band.mean() for band in bands]
        figures["median"][optimizer] = np.median(passes)
        figures["example"][optimizer] = np.median([case[optimizer] for case in examples])
    for optimizer in ("em", "vb-em"):
        figures["steps"][optimizer] = [first_step(10.0**-p, optimizer) for p in range(3, 7)]
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--matrices", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    figures = run_all(arguments.matrices, arguments.seed)
    if arguments.json:
        print(json.dumps(figures))
        return
    print("| Optimiser | Example | 0-50 / 51-100 / more, % | Median |\n|---|---|---|---|")
    for name in OPTIMIZERS:
        shares = " / ".join(f"{share:.0f}" for share in figures["shares"][name])
        example, median = figures["example"][name], figures["median"][name]
        print(f"| `{name}` | {example:.0f} | {shares} | {median:.0f} |")
    print("\n| First step at noise variance | 1e-3 | 1e-4 | 1e-5 | 1e-6 |\n|---|---|---|---|---|")
    for name, steps in figures["steps"].items():
        print(f"| `{name}` | " + " | ".join(f"{step:.2e}" for step in steps) + " |")


if __name__ == "__main__":
    main()
