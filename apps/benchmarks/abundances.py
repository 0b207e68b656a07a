#!/usr/bin/env python3
"""Times `apply` with and without abundances, from file to file, beside a loop over SciPy's NNLS.

A case is `KxCHANNELSxSAMPLES`, as in 6x200x1e6. Samples are Dirichlet mixtures of smooth spectra
with 1% noise. SciPy's time is that of 2,000 samples in memory, scaled up.
"""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

import h5py
import numpy as np
from compare import PROGRAM, measure
from scipy.ndimage import gaussian_filter
from scipy.optimize import nnls

CHECKED_SAMPLES = 2000


def time_case(case: str, folder: Path, threads: str) -> str:
    k, channels, samples = (int(float(part)) for part in case.split("x"))
    rng = np.random.default_rng(0)
    wiggles = gaussian_filter(rng.normal(size=(channels, k)), (channels / (2 * k + 10), 0))
    spectra = np.exp(0.3 * wiggles / wiggles.std())
    x = (rng.dirichlet([0.3] * k, samples) @ spectra.T).astype("f4")
    x += 0.01 * rng.standard_normal(x.shape, "f4")
    data, known, model, output = (folder / name for name in ("x.npy", "a.npy", "m.h5", "out.h5"))
    np.save(data, x)
    np.save(known, spectra)
    options = [str(data), "--threads", threads]
    fit = [PROGRAM, "fit", *options, "--fixed-columns", str(known), "--quiet"]
    subprocess.run([*fit, "--no-sources", "--force", "-o", str(model)], check=True)
    apply = [PROGRAM, "apply", str(model), *options]
    commands = [
        apply,
        [*apply, "--abundances", "fractions"],
        [*fit, "--abundances", "nonnegative"],
        [*apply, "--abundances", "nonnegative"],
    ]
    plain, fractions, fitted, nonnegative = (
        measure([*command, "-o", str(output)], output, 5)[0] for command in commands
    )
    start = time.perf_counter()
    wanted = np.array([nnls(spectra, row)[0] for row in x[:CHECKED_SAMPLES].astype(float)])
    scipy = (time.perf_counter() - start) * samples / len(wanted)
    with h5py.File(output) as file:
        error = abs(file["abundances"][:CHECKED_SAMPLES] - wanted).max()
    times = " | ".join(f"{seconds:.2f}" for seconds in (plain, nonnegative, fractions, fitted))
    return f"| {case} | {times} | {scipy:.1f} | {scipy / nonnegative:.0f} | {error:.0e} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+")
    parser.add_argument("--threads", default="2")
    arguments = parser.parse_args()
    print("| Case | apply | nonnegative | fractions | fit | SciPy | Times as fast | Difference |")
    with tempfile.TemporaryDirectory() as folder:
        for case in arguments.cases:
            print(time_case(case, Path(folder), arguments.threads), flush=True)


if __name__ == "__main__":
    main()
