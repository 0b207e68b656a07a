"""Random combinations of features, each held to what must be true of any fit.

ORTHANT_COMBINATIONS sets how many are drawn.
"""

import os

import h5py
import numpy as np
import pytest
from support import amari, assert_same_bits, load, mix, run

K, CHANNELS, SHAPE = 3, 8, (60, 100)
METHODS = [
    [],
    ["--refine", "none"],
    ["--method", "ica"],
    ["--method", "ica", "--optimizer", "fastica"],
    ["--method", "noisy"],
    ["--method", "noisy", "--noise", "diagonal"],
]


class Job:
    """A mixture, saved and described in randomly chosen ways."""

    def __init__(self, rng):
        self.rng = rng
        self.options = list(METHODS[rng.integers(len(METHODS))])
        self.is_noisy = "noisy" in self.options
        x, self.mixing = mix(rng.exponential(size=(*SHAPE, K)), CHANNELS, rng.integers(1000))
        self.x = (x + rng.normal(0, 0.02, x.shape)).astype(rng.choice(["f4", "f8", ">f4"]))
        self.used, self.kept = np.ones(CHANNELS, bool), np.ones(SHAPE, bool)
        self.reading = []
        self.spoil()
        self.inputs = self.save()
        self.solver = (
            "auto"
            if "diagonal" in self.options
            else rng.choice(["auto", "auto", "subspace", "scalapack"])
        )
        self.options += ["-k", K, "--eigensolver", self.solver]
        for extra in (
            ["--precision", "double"],
            ["--restarts", 2],
            ["--standardize"],
            ["--seed", 5],
        ):
            if self.maybe() and not (self.is_noisy and "--standardize" in extra):
                self.options += extra

    def maybe(self):
        return self.rng.random() < 0.4

    def spoil(self):
        if self.maybe():
            self.used[self.rng.integers(CHANNELS)] = False
            self.x[..., ~self.used] = self.rng.choice([np.nan, 7])
            if self.maybe():
                self.options += ["--channels", ",".join(map(str, np.flatnonzero(self.used)))]
        if self.maybe():
            self.x[(self.rng.random(self.x.shape) < 0.01) & self.used] = np.nan
        if self.maybe():
            self.kept[self.rng.integers(50) :][:10] = self.kept[:, :7] = False
            self.x[~self.kept] = 1e6 * self.rng.normal(size=self.x[~self.kept].shape)
            np.save("mask.npy", self.kept)
            self.reading += ["--mask", "mask.npy"]

    def save(self):
        axis = self.rng.choice([0, 1, 2])
        self.stored, self.axis = np.moveaxis(self.x, -1, axis), axis
        self.options += ["--channel-axis", axis]
        parts = np.split(self.x, self.rng.choice([1, 2, 3]))
        for number, part in enumerate(parts):
            with h5py.File(f"x{number}.h5", "w") as file:
                file.create_dataset(
                    "x",
                    data=np.moveaxis(part, -1, axis),
                    compression="gzip" if self.maybe() else None,
                )
        return [f"x{number}.h5" for number in range(len(parts))]

    def resources(self):
        return ["--threads", self.rng.integers(1, 3)] + (["--memory", "1M"] if self.maybe() else [])

    def run(self, *arguments, **how):
        return run(
            *arguments,
            *self.inputs,
            *self.reading,
            "-o",
            "out.h5",
            "--force",
            ranks=self.rng.choice([0, 2, 3]),
            **how,
        )

    def fit(self, *extra, **how):
        return self.run("fit", *self.options, *self.resources(), *extra, **how)


@pytest.mark.parametrize("seed", range(int(os.environ.get("ORTHANT_COMBINATIONS", "24"))))
def test_a_random_combination(seed):
    job = Job(np.random.default_rng(seed))
    job.fit()
    os.rename("out.h5", "result.h5")
    result, used = load("result.h5"), job.used
    assert list(result["channels_used"]) == list(used)
    assert amari(np.linalg.pinv(result["mixing"][used]) @ job.mixing[used]) < 0.06

    # Other resources, and a stop on the way, change nothing.
    limit = job.rng.uniform(0, result["seconds"])
    while job.fit("--time-limit", limit, "--checkpoint-interval", 0, status=None).returncode != 75:
        assert limit > 0
        limit = limit / 2 if limit > 0.002 else 0
    assert "resuming from" in job.fit().stderr
    if job.solver != "scalapack":
        assert_same_bits(load("out.h5"), result)
    assert amari(np.linalg.pinv(load("out.h5")["mixing"]) @ result["mixing"]) < 0.01

    # Exactly the masked and the incomplete samples lack sources, unless gaps are integrated out.
    is_complete = np.isfinite(job.x[..., used]).all(axis=-1)
    has_sources = job.kept & (is_complete | (job.is_noisy and job.solver == "auto"))
    assert (np.isfinite(result["sources"]).all(axis=-1) == has_sources).all()
    job.run("apply", "result.h5")
    applied = load("out.h5")["sources"]
    assert (np.isfinite(applied).all(axis=-1) == job.kept & (is_complete | job.is_noisy)).all()
    np.testing.assert_allclose(applied[has_sources], result["sources"][has_sources], atol=5e-3)

    job.run("rebuild", "--keep", "0-", "result.h5")
    rebuilt = np.moveaxis(load("out.h5")["x"], job.axis, -1)
    assert np.isfinite(rebuilt[has_sources][:, used]).all()
    assert np.nanstd((rebuilt - job.x)[has_sources][:, used]) < 0.03
    run("report", "result.h5", "-o", "report.html")
