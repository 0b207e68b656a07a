"""Ordinary ICA, asked for or chosen for signed data."""

import numpy as np
import pytest
from support import (
    amari,
    assert_same_bits,
    correlations,
    fastica,
    fit,
    load,
    run,
    shared,
    simulate,
)

METHODS = pytest.mark.parametrize("method", ["ica", "nonneg"])


def fit_signed(data, method):
    result = fit(data, "--method", method)
    if method == "nonneg":
        assert (result["signed"], result["refinement"]) == (1, "ica")
        assert "ordinary ICA" in " ".join(result["notes"])
    return result


def test_the_likelihood_rests_with_both_kinds_of_source():
    made = load(simulate("-k", 6, "--channels", 9, "--distribution", "laplace,uniform,binary"))
    result = fit("mix.h5", "--method", "ica", "--tolerance", 1e-6)
    assert amari(result["unmixing"] @ made["truth/mixing"]) < 0.005
    y = result["sources"].astype(float)
    signs = np.sign((y**4).mean(axis=0) - 3)
    for _ in range(50):  # back to each density's own scale
        y /= np.sqrt((y * (y + signs * np.tanh(y))).mean(axis=0))
    np.testing.assert_allclose((y + signs * np.tanh(y)).T @ y / len(y), np.eye(6), atol=2e-5)
    assert_same_bits(result, fit("mix.h5", "--method", "ica", "--tolerance", 1e-6, ranks=3))


def test_fastica_matches_a_plain_one():
    x = load(simulate("-k", 5, "--distribution", "laplace,uniform"))["x"]
    result = fit("mix.h5", "--method", "ica", "--optimizer", "fastica")
    assert amari(fastica(x) @ result["mixing"]) < 1e-4


@METHODS
@pytest.mark.parametrize("baseline", [0, 20])
def test_laplace_sources(method, baseline):
    made = load(simulate("-k", 6, "--distribution", "laplace", "--baseline", baseline))
    result = fit_signed("mix.h5", method)
    assert amari(result["unmixing"] @ made["truth/mixing"]) < 0.005
    assert (result["mixing"].max(axis=0) > -result["mixing"].min(axis=0)).all()
    run("apply", "result.h5", "mix.h5", "-o", "again.h5")
    np.testing.assert_allclose(load("again.h5")["sources"], result["sources"], atol=1e-4)


@METHODS
def test_foetal_heartbeat(method):
    data = load(shared("foetal_ecg/foetal_ecg.h5"))
    beat = data["x"] @ data["reference/jade_foetal_unmixing_row"]
    assert abs(correlations(fit_signed(data["x"], method)["sources"], beat[:, None])) >= 0.95


@METHODS
def test_cocktail(method):
    path = shared("cocktail/cocktail.h5")
    found = correlations(fit_signed(path, method)["sources"], load(path)["truth/sources"])
    assert abs(found).min() >= 0.999


@pytest.mark.parametrize("offsets", [0, 5000])
def test_eeg_gives_the_blink(offsets):
    data = load(shared("eeg_eeglab/eeg_eeglab.h5"))
    x = data["x"] + offsets * np.random.default_rng(0).uniform(size=32)
    blink = data["x"] @ data["reference/unmixing"][0]
    assert abs(correlations(fit_signed(x, "nonneg")["sources"], blink[:, None])) > 0.95
