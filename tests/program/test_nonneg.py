"""Non-negative ICA finds the sources."""

import json
import subprocess
import sys

import numpy as np
import pytest
from support import ROOT, correlations, exponential, fit, load, score, shared, simulate

PAPER = ("--refine", "none")


@pytest.mark.parametrize(("name", "least"), [("nine_images", 0.975), ("three_images", 0.99)])
def test_natural_images(name, least):
    path = shared(f"natural_images/{name}.h5")
    found = correlations(fit(path, *PAPER, ranks=2)["sources"], load(path)["truth/sources"])
    assert found.mean() >= least
    assert found.min() > 0


@pytest.mark.parametrize("k", [32, 48])
@pytest.mark.parametrize("options", [(), PAPER])
def test_no_false_resting_point(k, options):
    for seed in range(20):
        path = simulate("-k", k, "--distribution", "uniform", "--samples", 20000, "--seed", seed)
        fit(path, "--seed", seed, *options)
        assert min(score(path)["correlations"]) > 0.99, seed


def test_escapes_the_false_resting_point_of_the_identity_start():
    path = simulate("-k", 32, "--distribution", "uniform", "--samples", 20000)
    fit(path, *PAPER, "--init", "identity")
    assert min(score(path)["correlations"]) > 0.99


@pytest.mark.parametrize("optimizer", ["gradient", "pca"])
def test_the_papers_rules_separate(optimizer):
    x, _, sources = exponential(3, samples=4000)
    result = fit(x, "--optimizer", optimizer, "--tolerance", 1e-3, "--step", 0.2)
    assert correlations(result["sources"], sources).min() > 0.998


def test_the_papers_experiment():
    pictures = shared("natural_images")
    script = ROOT / "tests" / "papers" / "oja_plumbley.py"
    done = subprocess.run(
        [sys.executable, script, pictures, "--draws", "2", "--json"],
        capture_output=True,
        check=True,
    )
    for draw in json.loads(done.stdout):
        for optimizer in ("gradient", "lbfgs"):
            assert draw[optimizer]["e_orth"] == pytest.approx(draw[optimizer]["e_white"], abs=1e-12)
        assert draw["lbfgs"]["passes_to_cost"] <= 40


def test_starts_from_an_earlier_result(tmp_path):
    x, _, _ = exponential(samples=3000)
    first = fit(x, *PAPER)
    (tmp_path / "result.h5").rename("first.h5")
    again = fit(x, *PAPER, "--init", "first.h5")
    assert again["iterations"] <= 2
    np.testing.assert_allclose(again["mixing"], first["mixing"], atol=1e-5)
