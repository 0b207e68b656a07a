"""Noisy ICA: speed of convergence, accuracy, and the slides' experiments."""

import json
import subprocess
import sys

import numpy as np
import pytest
from support import (
    ROOT,
    amari,
    assert_same_bits,
    correlations,
    fastica,
    fit,
    load,
    noisy_mixture,
    save,
    score,
    shared,
    simulate,
)

NOISY = ("--method", "noisy")


@pytest.mark.parametrize("prior", ["mixture", "laplace", "exponential"])
@pytest.mark.parametrize(("k", "channels"), [(8, 32), (16, 16)])
@pytest.mark.parametrize("variance", [1e-1, 1e-2, 1e-6])
def test_few_passes(prior, k, channels, variance):
    shape = ("-k", k, "--channels", channels, "--samples", 200000)
    path = simulate(*shape, "--distribution", prior, "--noise", variance**0.5)
    known = ("--noise-variance", variance) if variance < 1e-2 and k == channels else ()
    result = fit(path, *NOISY, "-k", k, "--prior", prior, "--no-sources", *known)
    covariance_pass = 1
    assert result["passes"] + covariance_pass <= (
        12 if variance > 1e-3 or prior == "mixture" else 60
    )
    assert score(path)["amari"] < 0.004


@pytest.mark.parametrize("kind", ["laplace", "exponential"])
@pytest.mark.parametrize("k", [4, 8])
def test_beats_fastica_at_5_db(kind, k):
    variance = 10**-0.5
    shape = ("-k", k, "--samples", 200000, "--seed", 3)
    made = load(simulate(*shape, "--distribution", kind, "--noise", variance**0.5))
    result = fit("mix.h5", *NOISY)
    assert score("mix.h5")["amari"] <= amari(fastica(made["x"]) @ made["truth/mixing"]) / 3
    np.testing.assert_allclose(result["noise_covariance"], variance, rtol=0.1)
    assert result["noise_is_estimated"]


def test_the_slides():
    script = ROOT / "tests" / "papers" / "petersen_winther.py"
    done = subprocess.run(
        [sys.executable, script, "--matrices", "40", "--json"], capture_output=True, check=True
    )
    figures = json.loads(done.stdout)
    assert figures["shares"]["em"][2] >= 90
    assert figures["shares"]["bfgs"][0] >= 85
    assert figures["median"]["em"] > figures["median"]["adaptive-em"] > figures["median"]["bfgs"]
    for steps in figures["steps"].values():
        np.testing.assert_allclose(np.array(steps[:-1]) / steps[1:], 10, rtol=0.2)


def test_default_is_near_exact_maximum_likelihood():
    shape = ("-k", 4, "--channels", 8, "--samples", 10000)
    path = simulate(*shape, "--distribution", "mixture", "--noise", 0.3)
    for prior in ("mixture:0.5/0/1:0.5/0/0.01", "mixture"):
        options = (*NOISY, "-k", 4, "--prior", prior)
        exact = fit(path, *options, "--e-step", "exact")["mixing"]
        assert np.linalg.norm(fit(path, *options)["mixing"] - exact) < 0.01 * np.linalg.norm(exact)


@pytest.mark.parametrize("noise", ["isotropic", "diagonal", "full"])
def test_exact_em_never_lowers_the_likelihood(noise):
    x, _, _ = noisy_mixture("laplace", 2, 4, 1500)
    options = ("-k", 2, "--optimizer", "em", "--e-step", "exact", "--precision", "double")
    result = fit(x, *NOISY, *options, "--noise", noise, "--max-iterations", 150, status=3)
    objective = result["history/objective"][-130:]
    assert (np.diff(objective) <= 1e-12).all()
    assert objective[-1] < objective[0]


def test_three_sources_from_two_channels():
    rng = np.random.default_rng(0)
    sources = rng.normal(size=(20000, 3)) * rng.choice([1, 0.1], size=(20000, 3))
    angles = np.radians([10, 65, 130])
    x = sources @ np.array([np.cos(angles), np.sin(angles)]).T + rng.normal(0, 0.1, (20000, 2))
    options = ("-k", 3, "--noise-variance", 0.01, "--prior", "mixture:0.5/0/1:0.5/0/0.01")
    for seed in range(3):
        mixing = fit(x, *NOISY, *options, "--seed", seed)["mixing"]
        found = np.sort(np.degrees(np.arctan2(mixing[1], mixing[0])) % 180)
        np.testing.assert_allclose(found, np.degrees(angles), atol=3)


def test_amino_acids():
    path = shared("amino_fluorescence/amino_fluorescence.h5")
    result = fit(path, *NOISY, "-k", 3, "--prior", "exponential", "--positive-mixing")
    assert result["mixing"].min() >= 0
    assert score(path)["mean_angle"] <= 2.4


@pytest.mark.parametrize("options", [(), ("--prior", "exponential", "--noise", "diagonal")])
def test_same_bits_on_any_ranks(options):
    path = save(noisy_mixture("exponential", 3, 7, 30001)[0])
    first = fit(path, *NOISY, "-k", 3, *options)
    for ranks in (1, 2, 3):
        other = fit(path, *NOISY, "-k", 3, *options, ranks=ranks)
        assert_same_bits(first, other, ("mixing", "sources", "noise_covariance"))


def test_noise_makes_positive_data_negative():
    """JuliaStats/NMF.jl#65"""
    rng = np.random.default_rng(0)
    sources = rng.exponential(size=(20000, 3))
    mixing = np.exp(-((np.arange(8)[:, None] - [1, 3.5, 6]) ** 2) / 3)  # overlapping peaks
    x = sources @ mixing.T + rng.normal(0, 0.7, (20000, 8))
    assert (x < 0).mean() > 0.15
    result = fit(x, *NOISY, "-k", 3, "--prior", "exponential", "--positive-mixing")
    np.testing.assert_allclose(
        result["noise_covariance"], 0.49, rtol=0.03
    )  # clipping would bias it
    assert amari(np.linalg.pinv(result["mixing"]) @ mixing) < 0.05
    assert correlations(result["sources"], sources).min() > 0.6
