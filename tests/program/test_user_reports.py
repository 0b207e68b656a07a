"""What goes wrong for users of other solvers. Each test names its public report."""

import h5py
import numpy as np
import pytest
from support import assert_same_bits, correlations, exponential, fit, mix, refusal, save


def assert_finite_model(result):
    for name in ("mixing", "unmixing", "offset", "history/objective"):
        assert np.isfinite(result[name]).all(), name


def average_referenced():
    x, _, _ = exponential(9, channels=10)
    return x - x.mean(axis=1, keepdims=True)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_average_reference_has_no_ghost_source(dtype):
    """mne-tools/mne-python#8325"""
    x = (average_referenced() + 3).astype(dtype)
    result = fit(x)
    assert result["mixing"].shape == (10, 9)
    rebuilt = result["sources"] @ result["mixing"].T + result["offset"]
    np.testing.assert_allclose(rebuilt, x, atol=1e-4)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("units", [1e-12, 1e12, np.array([1e4, 1e-4] * 5)])
@pytest.mark.parametrize(("refinement", "tolerance"), [("none", 1e-8), ("auto", 1e-6)])
def test_type_and_units_change_neither_rank_nor_sources(dtype, units, refinement, tolerance):
    """sccn/eeglab#416"""
    x = average_referenced()
    plain = fit(x, "--refine", refinement)
    scaled = fit((x * units).astype(dtype), "--refine", refinement)
    assert scaled["rank"] == plain["rank"] == 9
    assert correlations(scaled["sources"], plain["sources"]).min() > 1 - tolerance


def test_infinity_and_useless_channels_are_named_and_left_out():
    """fraimondo/cudaica#5"""
    x, _, sources = exponential()
    x = np.column_stack([x, np.full(len(x), 0.1), x[:, 1], np.full(len(x), np.nan)])
    x[12345, 2] = np.inf
    result = fit(x, ranks=3)
    notes = "\n".join(result["notes"])
    for words in ("sample 12345, channel 2", "channel 4 is constant", "5 repeats channel 1"):
        assert words in notes
    assert list(result["channels_used"]) == [1, 1, 1, 1, 0, 0, 0]
    assert list(np.flatnonzero(np.isnan(result["sources"]).any(axis=1))) == [12345]
    assert_finite_model(result)
    assert correlations(result["sources"], sources).min() > 0.999
    rebuilt = result["sources"][:99] @ result["mixing"].T + result["offset"]
    np.testing.assert_allclose(rebuilt[:, :6], x[:99, :6], atol=1e-4)


def test_zero_channel_and_zero_pixels():
    """lanl/pyDNMFk#5"""
    x, _, sources = exponential()
    x[:6000] = sources[:6000] = 0
    result = fit(np.column_stack([np.zeros(len(x)), x]))
    assert_finite_model(result)
    assert np.isfinite(result["sources"]).all()
    assert correlations(result["sources"], sources).min() > 0.9


@pytest.mark.parametrize("samples", [700, 60001])
@pytest.mark.parametrize("precision", ["single", "double"])
def test_same_bits_on_any_ranks_and_threads(samples, precision):
    """mne-tools/mne-python#4922 and sccn/amica#40: 700 samples leave some ranks empty."""
    path = save(exponential(5, channels=7, samples=samples)[0])
    first = fit(path, "--precision", precision)
    for ranks, threads in [(1, 1), (1, 2), (2, 1), (2, 2), (3, 1), (3, 2), (5, 1), (5, 2)]:
        other = fit(path, "--precision", precision, "--threads", threads, ranks=ranks)
        assert_same_bits(first, other)


@pytest.mark.parametrize("kind", ["half-cauchy", "offset"])
def test_float32_equals_the_same_values_in_float64(kind):
    """scikit-learn/scikit-learn#24198"""
    x, _, sources = exponential()
    if kind == "half-cauchy":
        sources = abs(np.random.default_rng(1).standard_cauchy(sources.shape))
        x, _ = mix(sources)
    x = (x + (1e4 if kind == "offset" else 0)).astype(np.float32)
    single = fit(x)
    assert_finite_model(single)
    assert_same_bits(single, fit(x.astype(np.float64)))
    assert abs(correlations(single["sources"], sources)).min() > 0.99


def test_unreachable_tolerance_stops_soon_at_the_best_point():
    """mind-inria/picard#20"""
    x, _, _ = exponential()
    usual = fit(x)
    strict = fit(x, "--tolerance", 1e-30, status=3)
    assert (strict["converged"], strict["termination"]) == (0, "stalled")
    assert strict["passes"] < usual["passes"] + 100
    np.testing.assert_allclose(strict["mixing"], usual["mixing"], atol=1e-5)


def test_iteration_limit_gives_a_flagged_usable_result():
    """CoBrALab/RABIES#422"""
    x, _, sources = exponential()
    result = fit(x, "--max-iterations", 2, status=3, ranks=2)
    assert (result["converged"], result["termination"]) == (0, "iteration_limit")
    assert result["iterations"] == 2
    assert correlations(result["sources"], sources).min() > 0.9


def test_seeds_agree_on_order_and_signs():
    """nilearn/nilearn#570"""
    x, _, _ = exponential(5)
    first = fit(x)["mixing"]
    for seed in range(1, 6):
        np.testing.assert_allclose(fit(x, "--seed", seed)["mixing"], first, atol=1e-3)


@pytest.mark.parametrize(("refinement", "tolerance"), [("none", 1e-5), ("auto", 1e-3)])
def test_every_sample_twice(refinement, tolerance):
    """scikit-learn/scikit-learn#17162. A floor rests on a count of samples, so it moves."""
    x, _, _ = exponential(5)
    once = fit(x, "--refine", refinement)["mixing"]
    for twice in (np.vstack([x, x]), np.repeat(x, 2, axis=0)):
        np.testing.assert_allclose(
            fit(twice, "--refine", refinement)["mixing"], once, atol=tolerance
        )


@pytest.mark.parametrize("ranks", [1, 3])
def test_an_error_on_one_rank_is_one_message(ranks):
    """sccn/amica#40: only the last rank meets the damaged chunk."""
    path = save(exponential()[0], chunks=(1000, 4), compression="gzip")
    with h5py.File(path) as file:
        position = file["x"].id.get_chunk_info(19).byte_offset
    with open(path, "r+b") as file:
        file.seek(position + 100)
        file.write(bytes(200))
    assert "x.h5:/x: the data is damaged" in refusal("fit", path, "-o", "out.h5", ranks=ranks)
