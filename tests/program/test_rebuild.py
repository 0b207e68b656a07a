"""Data again from chosen sources, and the stability of sources."""

import h5py
import numpy as np
import pytest
from support import (
    assert_same_bits,
    exponential,
    fit,
    load,
    mix,
    noisy_mixture,
    refusal,
    run,
    save,
    shared,
)


def rebuild(*arguments, name="x", **how):
    run("rebuild", "result.h5", *arguments, "-o", "again.h5", "--force", **how)
    return load("again.h5")[name]


@pytest.mark.parametrize("method", ["nonneg", "ica", "noisy"])
def test_keep_gives_the_model_and_drop_keeps_the_residual(method):
    x = noisy_mixture("exponential", 4, 7, 20000, noise=0.05)[0] + 3
    result = fit(x, "-k", 4, "--method", method)
    s, a = result["sources"], result["mixing"]
    kept = rebuild("x.h5", "--keep", "0,2-3", ranks=3)
    assert kept == pytest.approx(s[:, [0, 2, 3]] @ a[:, [0, 2, 3]].T + result["offset"], abs=2e-3)
    assert rebuild("x.h5", "--keep", "3,2,0", "--threads", 2).tobytes() == kept.tobytes()
    assert rebuild("x.h5", "--drop", 1, ranks=2) == pytest.approx(
        x - np.outer(s[:, 1], a[:, 1]), abs=2e-3
    )
    assert rebuild("x.h5").tobytes() == x.tobytes()


@pytest.mark.parametrize("axes", ["0", "1", "3", "0,1", "0,2"])
def test_the_output_has_the_inputs_axes(axes):
    places = [int(axis) for axis in axes.split(",")]
    cube = exponential(4, 6, 30 * 40 * 20)[0].astype("f4")
    cube = cube.reshape((30, 40, 20, 6) if len(places) == 1 else (150, 160, 2, 3))
    stored = np.moveaxis(cube, range(-len(places), 0), places)
    fit(stored, "--channel-axis", axes)
    again = rebuild("x.h5", "--keep", "0-3", ranks=3)
    assert again.dtype == "f4" and again == pytest.approx(stored, abs=1e-4)
    assert fit("again.h5", "-k", 4)["mixing"].shape == (6, 4)


def test_3_average_referenced_channels_come_back():
    x = mix(np.random.default_rng(0).laplace(size=(20000, 10)))[0]
    x -= x.mean(axis=1, keepdims=True)
    assert fit(x)["mixing"].shape == (10, 9)
    assert rebuild("x.h5", "--keep", "0-8") == pytest.approx(x, abs=1e-9)


def test_17_gaps_are_filled():
    x, mixing, sources = noisy_mixture("laplace", 3, 10, 20000, noise=0.05)
    missing = np.random.default_rng(1).random(x.shape) < 0.1
    fit(np.where(missing, np.nan, x), "--method", "noisy", "-k", 3)
    filled = rebuild("x.h5", ranks=2)
    assert (filled[~missing] == x[~missing]).all()
    assert np.std((filled - sources @ mixing.T)[missing]) < 0.06


def test_unused_channels_pass_and_masked_samples_do_not():
    x = np.c_[exponential(samples=3000)[0], np.arange(3000.0)]
    files = [save(x[:1000], "a.h5"), save(x[1000:], "b.h5")]
    masks = [save(np.arange(n) > 0, f"mask{n}.h5") for n in (1000, 2000)]
    run("fit", *files, "-o", "result.h5", "--channels", "0-3")
    second = rebuild(
        *files, "--drop", 0, "--mask", masks[0], "--mask", masks[1], name="x_1", ranks=2
    )
    assert np.isnan(second[0, :4]).all() and (second[:, 4] == x[1000:, 4]).all()
    assert rebuild(files[0], "--keep", "0-") == pytest.approx(x[:1000], abs=1e-9)


def test_bad_choices_are_refused():
    fit(exponential()[0])
    arguments = ["rebuild", "result.h5", "x.h5", "-o", "again.h5"]
    assert "--drop names 4, and there are only 0 to 3" in refusal(
        *arguments, "--drop", "1,4", ranks=2
    )
    assert "excludes" in refusal(*arguments, "--drop", 1, "--keep", 0)
    assert "--keep first" in refusal(*arguments, "--keep", "first")
    assert "also an input" in refusal(*arguments[:-1], "x.h5", "--force")


def test_dropping_the_blink_source_cleans_the_forehead():
    path = shared("eeg_eeglab/eeg_eeglab.h5")
    x = load(path)["x"]
    blink = abs(fit(path)["mixing"][0]).argmax()
    clean = rebuild(path, "--drop", blink, ranks=2)
    forehead = x[:, 0] - np.median(x[:, 0])
    blinks, calm = forehead > 150, abs(forehead) < 40
    assert np.mean(clean[blinks, 0] - np.median(clean[:, 0])) < 0.1 * forehead[blinks].mean()
    assert np.std((clean - x)[calm, -1]) < 0.1 * x[:, -1].std()
    assert rebuild(path, "--keep", "0-31") == pytest.approx(x, abs=0.01)
    with h5py.File("again.h5") as again, h5py.File(path) as original:
        assert again["x"].attrs["axes"] == original["x"].attrs["axes"]


@pytest.mark.parametrize("method", ["ica", "nonneg", "noisy"])
def test_12_restarts_flag_two_gaussian_sources(method):
    rng = np.random.default_rng(12)
    sources = np.c_[rng.exponential(size=(40000, 3)), rng.normal(size=(40000, 2))]
    x = mix(sources, 7)[0] + rng.normal(0, 0.02, (40000, 7))
    options = ["--method", method, "-k", 5]
    result = fit(x, *options, "--restarts", 10, ranks=2)
    is_gaussian = abs(np.corrcoef(result["sources"].T, sources.T)[:5, 5:8]).max(axis=1) < 0.5
    assert is_gaussian.sum() == 2
    assert list(result["stability"] < 0.8) == list(is_gaussian)
    assert result["notes"][-1].endswith(", ".join(map(str, np.flatnonzero(is_gaussian))))
    assert result["restarts/mixing"].shape == (10, 7, 5)
    assert len(set(result["restarts/objective"])) == len(result["restarts/converged"]) == 10
    # The angles, from the stored runs alone.
    transfer = abs(np.linalg.pinv(result["mixing"]) @ result["restarts/mixing"])
    own = np.einsum("rii->ri", transfer)
    angles = np.degrees(np.arctan((transfer * (1 - np.eye(5))).max(axis=1) / own))
    assert result["restarts/angles"] == pytest.approx(angles, abs=0.1)

    plain = fit("x.h5", *options)
    assert_same_bits(result, plain)
    assert result["input_reads"] == plain["input_reads"] == 1
    assert_same_bits(result, fit("x.h5", *options, "--restarts", 10, ranks=3), ["restarts/mixing"])


@pytest.mark.parametrize("samples", [4, 7, 40])
@pytest.mark.parametrize("method", ["ica", "nonneg", "noisy"])
def test_restarts_bear_very_few_samples(method, samples):
    x = exponential(3, samples=samples)[0]
    stability = fit(x, "--method", method, "-k", 3, "--restarts", 4, status=None)["stability"]
    assert ((stability >= 0) & (stability <= 1)).all()
