#!/usr/bin/python3
"""Redoes the experiment of Oja and Plumbley (2004), section 5, on a folder of grey pictures."""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

import h5py
import numpy as np
from PIL import Image

PROGRAM = os.environ.get("ORTHANT", Path(__file__).resolve().parents[2] / "build" / "orthant")
ERRORS = ("e_mse", "e_orth", "e_perm", "e_white")
OPTIONS = {
    "gradient": "--init identity --step 0.03 --max-iterations 20000 --tolerance 0",
    "pca": "--init identity --step 0.03 --max-iterations 20000 --tolerance 0",
    "lbfgs": "--refine none",
}


def draw_sources(pictures, rng):
    """Four 252 x 252 patches, reduced to 63 x 63, no more correlated than the paper's."""
    for _ in range(10000):
        patches = []
        for index in rng.choice(len(pictures), 4, replace=False):
            top, left = (rng.integers(extent - 251) for extent in pictures[index].shape)
            patch = pictures[index][top : top + 252 : 4, left : left + 252 : 4]
            patches.append((patch - patch.min()) / patch.std())
        sources = np.stack(patches, axis=-1)
        if abs(np.corrcoef(sources.reshape(-1, 4).T) - np.eye(4)).max() <= 0.16:
            return sources
    raise SystemExit("these pictures are too much alike")


def run_draw(sources, mixing, folder):
    data, result = folder / "mix.h5", folder / "result.h5"
    with h5py.File(data, "w") as file:
        file["x"], file["truth/sources"], file["truth/mixing"] = sources @ mixing.T, sources, mixing
    figures = {}
    for optimizer, options in OPTIONS.items():
        options += f" --optimizer {optimizer} --precision double --force --quiet"
        done = subprocess.run(
            [PROGRAM, "fit", data, "-o", result, "--truth", data, *options.split()],
            capture_output=True,
            check=False,
        )
        if done.returncode not in (0, 3):  # 20,000 steps end at the iteration limit
            raise SystemExit(done.stderr.decode())
        with h5py.File(result) as file:
            history = {name: values[()] for name, values in file["history"].items()}
        figures[optimizer] = {name: history[name][-1] for name in (*ERRORS, "passes", "seconds")}
    # Only the entries of lbfgs on all samples compare; each of those costs at least one pass.
    on_all = np.diff(history["passes"], prepend=history["passes"][0]) >= 1 - 1e-9
    reached = history["e_mse"] <= figures["gradient"]["e_mse"] * (1 + 1e-6)
    figures["lbfgs"]["passes_to_cost"] = history["passes"][on_all & reached].min(initial=np.inf)
    return figures


def print_table(draws):
    print(f"| Median of {len(draws)} draws | Passes | e_MSE | e_Orth | e_Perm | e_White |")
    print("|---" * 6 + "|")
    for optimizer in OPTIONS:
        median = {n: np.median([d[optimizer][n] for d in draws]) for n in (*ERRORS, "passes")}
        errors = " | ".join(f"{median[name]:.2e}" for name in ERRORS)
        print(f"| `{optimizer}` | {median['passes']:.0f} | {errors} |")
    passes = [draw["lbfgs"]["passes_to_cost"] for draw in draws]
    gap = max(abs(d[o]["e_orth"] - d[o]["e_white"]) for d in draws for o in ("gradient", "lbfgs"))
    print(f"\nlbfgs reaches the 20,000-step cost in {np.median(passes):.1f} passes", end="")
    print(f" (worst {max(passes):.1f}).\nLargest |e_Orth - e_White|: {gap:.1e}.")
    print(f"Best e_Perm of gradient: {min(d['gradient']['e_perm'] for d in draws):.2e}.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pictures", type=Path, help="at least four, 252 x 252 or larger")
    parser.add_argument("--draws", type=int, default=12)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--json", action="store_true", help="print every draw's figures")
    arguments = parser.parse_args()
    paths = sorted(arguments.pictures.iterdir())
    paths = [p for p in paths if p.suffix.lower() in (".tif", ".tiff", ".png", ".jpg", ".jpeg")]
    pictures = [np.asarray(Image.open(path).convert("L"), float) for path in paths]
    rng = np.random.default_rng(arguments.seed)
    with tempfile.TemporaryDirectory() as folder:
        draws = [
            run_draw(draw_sources(pictures, rng), rng.normal(size=(4, 4)), Path(folder))
            for _ in range(arguments.draws)
        ]
    if arguments.json:
        print(json.dumps(draws))
    else:
        print_table(draws)


if __name__ == "__main__":
    main()
