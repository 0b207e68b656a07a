"""Several inputs, masks, chosen channels, and the number of sources."""

import re

import h5py
import numpy as np
import pytest
from support import (
    amari,
    assert_same_bits,
    correlations,
    exponential,
    fit,
    load,
    mix,
    refusal,
    run,
    save,
    shared,
)


def test_joining_gives_the_one_files_result():
    x, _, _ = exponential(4, samples=9000)
    whole = fit(x)
    halves = save(x[:4500], "a.h5"), save(x[4500:], "b.h5")
    assert_same_bits(fit(*halves, ranks=3), whole)
    sides = save(x[:, :3], "a.h5"), save(x[:, 3], "b.h5")
    assert_same_bits(fit(*sides, "--join", "channels", ranks=2), whole)
    run("apply", "result.h5", *sides, "-o", "again.h5")
    np.testing.assert_allclose(load("again.h5")["sources"], whole["sources"], atol=1e-4)
    assert "--join channels" in refusal("fit", *sides, "-o", "out.h5")


def test_unwanted_channels_may_hold_anything():
    x, _, _ = exponential(4)
    wanted = fit(x)
    wide = np.insert(x, [2, 2], [np.nan, 1e30], axis=1)
    result = fit(wide, "--channels", "0-1,4-5")
    assert list(result["channels_used"]) == [1, 1, 0, 0, 1, 1]
    assert correlations(result["sources"], wanted["sources"]).min() > 1 - 1e-6
    run("apply", "result.h5", "x.h5", "-o", "again.h5")
    np.testing.assert_allclose(load("again.h5")["sources"], result["sources"], atol=1e-4)
    assert "0 to 5" in refusal("fit", "x.h5", "-o", "out.h5", "--channels", "1-6")


@pytest.mark.parametrize("method", ["nonneg", "ica", "noisy"])
def test_masked_pixels_are_as_if_deleted(method):
    """hyperspy/hyperspy#2677"""
    x = exponential(2, samples=77)[0].reshape(7, 11, 2)
    keep = np.random.default_rng(0).random((7, 11)) > 0.2
    deleted = fit(x[keep], "--method", method)
    with h5py.File(save(np.where(keep[..., None], x, 1e30)), "a") as file:
        file["keep"], file["turned"] = keep, keep.T
    result = fit("x.h5", "--mask", "x.h5:/keep", "--method", method, ranks=2)
    np.testing.assert_allclose(result["mixing"], deleted["mixing"], atol=1e-3)
    assert (np.isnan(result["sources"][..., 0]) == ~keep).all()
    assert (result["masked_samples"], result["invalid_samples"]) == ((~keep).sum(), 0)
    assert "shape 11 x 7" in refusal("fit", "x.h5", "-o", "out.h5", "--mask", "x.h5:/turned")


@pytest.mark.parametrize("signed", [False, True])
def test_fitted_on_the_clean_parts_and_applied_to_all(signed):
    """mne-tools/mne-bids-pipeline#292"""
    rng = np.random.default_rng(0)
    x, mixing = mix(rng.laplace(size=(30000, 4)) if signed else rng.exponential(size=(30000, 4)))
    arguments, parts = [], np.split(x, [9000, 21000])
    for i, part in enumerate(parts):
        part[1000:3000] = rng.normal(0, 5, (2000, 4))
        with h5py.File(save(part, f"{i}.h5"), "a") as file:
            file["good"] = abs(np.arange(len(part)) - 1999.5) > 1000
        arguments += [f"{i}.h5", "--fit-mask", f"{i}.h5:/good"]
    result = fit(*arguments, ranks=3)
    assert amari(result["unmixing"] @ mixing) < 0.015
    assert result["outliers"] < 5
    for i, part in enumerate(parts):
        wanted = (part - result["offset"]) @ result["unmixing"].T
        np.testing.assert_allclose(result[f"sources_{i}"], wanted, atol=1e-4)


@pytest.mark.parametrize("method", ["nonneg", "ica", "noisy"])
@pytest.mark.parametrize("spread", [1, 10])
def test_auto_finds_five_sources_under_unequal_noise(method, spread):
    """ME-ICA/tedana#356"""
    rng = np.random.default_rng(0)
    x = rng.exponential(size=(20000, 5)) @ rng.normal(size=(5, 40))
    x += rng.normal(size=x.shape) * np.geomspace(1 / spread, 1, 40)
    result = fit(x, "--method", method, "--no-sources")
    assert result["mixing"].shape == (40, 5)
    assert "5 sources, by a flat" in " ".join(result["notes"])


@pytest.mark.parametrize("strong", [0, 3])
@pytest.mark.parametrize("kind", ["exponential", "uniform"])
def test_auto_does_not_take_white_mixtures_for_noise(strong, kind):
    rng = np.random.default_rng(1)
    sources = getattr(rng, kind)(size=(30000, 16))
    columns = np.linalg.qr(rng.normal(size=(16, 16)))[0] * ([10] * strong + [1] * (16 - strong))
    assert fit(sources @ columns.T, "--no-sources")["mixing"].shape == (16, 16)


@pytest.mark.parametrize("name", ["samson", "moffett", "confocal_3dye"])
def test_auto_on_measured_cubes(name):
    done = run("fit", shared(f"{name}/{name}.h5"), "-o", "result.h5", status=None)
    if done.returncode == 2:
        assert any(2 <= int(k) <= 6 for k in re.findall(r"-k (\d+)", done.stderr))
    else:
        assert 2 <= load("result.h5")["mixing"].shape[1] <= 6


def test_auto_stops_on_a_smooth_spectrum_and_a_share_settles_it():
    x = np.random.default_rng(0).exponential(size=(5000, 100)) * np.geomspace(1, 1e-4, 100)
    x = x @ np.linalg.qr(np.random.default_rng(1).normal(size=(100, 100)))[0]
    assert "keeps 99% of the variance" in refusal("fit", save(x), "-o", "out.h5")
    values = np.linalg.eigvalsh(np.cov(x.T))[::-1]
    wanted = 1 + np.searchsorted(np.cumsum(values), 0.9 * values.sum())
    assert fit(x, "-k", 0.9)["mixing"].shape[1] == wanted


def test_photon_weights_keep_a_faint_source():
    rng = np.random.default_rng(0)
    sources = rng.exponential(size=(30000, 2))
    spectra = np.repeat([[400, 0], [0, 2]], 6, axis=0)
    x = rng.poisson(sources @ spectra.T)
    assert correlations(fit(x, "-k", 2, "--photon-weights")["sources"], sources).min() > 0.9
    assert correlations(fit(x, "-k", 2)["sources"], sources).min() > 0.9
    # The bright source needs no weights, so it gets them only if asked.
    assert fit(x, "-k", 1, "--photon-weights")["eigenvalues"][1:].max() < 20
    assert fit(x, "-k", 1)["eigenvalues"][1] > 300
