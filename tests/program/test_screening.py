"""Faults against rare sources, the levels of joined recordings, and which way is up.

Each test draws its sizes and rarities from its seed.
"""

import numpy as np
import pytest
from support import assert_same_bits, correlations, fit, load, run, save

seeds = pytest.mark.parametrize("seed", range(3))


def between(rng, low, high):
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def sizes(seed):
    """A generator, and numbers of samples and of sources."""
    rng = np.random.default_rng(seed)
    return rng, int(between(rng, 30_000, 300_000)), int(rng.integers(3, 7))


def rare(rng, samples, least=20):
    """True for a few samples: at most one in 250."""
    return rng.permutation(samples) < between(rng, least, samples / 250)


def positive_mixing(rng, k, channels):
    return rng.random((k, channels)) + np.eye(k, channels)


def with_rare_source(rng, samples, k):
    sources = rng.exponential(size=(samples, k))
    sources[:, -1] *= between(rng, 10, 100) * rare(rng, samples)
    return sources


def held_out(result):
    return result["outliers"] + result["saturated_samples"]


def worst_angle(found, truth):
    """In degrees, from each true column to the nearest found one, whatever its sign."""
    a, b = (m / np.linalg.norm(m, axis=0) for m in (found, truth))
    return np.degrees(np.arccos(abs(a.T @ b).max(axis=0).min().clip(max=1)))


@seeds
@pytest.mark.parametrize("method", ["nonneg", "ica"])
@pytest.mark.parametrize(("spare", "noise"), [(0, 0), (12, 0), (12, 0.01), (80, 0.01)])
def test_a_rare_source_stays_in_the_fit(seed, method, spare, noise):
    rng, samples, k = sizes(seed)
    sources = with_rare_source(rng, samples // (1 + spare // 40), k)
    x = sources @ positive_mixing(rng, k, k + spare)
    result = fit(x + rng.normal(0, noise, x.shape), "-k", k, "--method", method)
    assert correlations(result["sources"], sources).min() > 0.99
    assert held_out(result) < 5


@seeds
@pytest.mark.parametrize("channels", [10, 200, 1100])
def test_spikes_go_and_the_rare_source_beside_them_stays(seed, channels):
    rng, _, k = sizes(seed)
    sources = with_rare_source(rng, int(between(rng, 6000, 10_000)), k)
    x = sources @ positive_mixing(rng, k, channels)
    x += rng.normal(0, 0.01, x.shape)
    hit = rare(rng, len(x), least=3)
    x[hit, rng.integers(channels, size=hit.sum())] += between(rng, 1e2, 1e6)
    result = fit(x.astype("f4"), "-k", k)
    assert hit.sum() <= held_out(result) < hit.sum() + 5
    assert correlations(result["sources"][~hit], sources[~hit]).min() > 0.99
    if seed == 0:
        assert_same_bits(result, fit("x.h5", "-k", k, ranks=2))


@seeds
@pytest.mark.parametrize("kind", ["rare", "binary", "rare and binary"])
def test_sources_that_mostly_rest(seed, kind):
    rng, samples, k = sizes(seed)
    if kind == "binary":
        sources = 1.0 * (rng.random((samples, k)) < rng.uniform(0.005, 0.05, k))
    else:
        sources = 1.0 * np.column_stack([rare(rng, samples) for _ in range(k)])
    if kind == "rare":
        sources *= rng.exponential(20, sources.shape)
    result = fit(sources @ positive_mixing(rng, k, rng.integers(k, 40)), "-k", k)
    assert correlations(result["sources"], sources).min() > 0.99
    assert held_out(result) == 0


@pytest.mark.parametrize("seed", [0, 1, 2, 38, 40, 54])
@pytest.mark.parametrize("method", ["nonneg", "ica"])
def test_signed_spikes_are_a_source(seed, method):
    rng, samples, k = sizes(seed)
    sources = rng.laplace(size=(samples, k))
    sources[:, 0] = rare(rng, samples) * rng.normal(0, 50, samples)
    result = fit(sources @ rng.normal(size=(k, k)), "-k", k, "--method", method)
    assert abs(correlations(result["sources"], sources)).min() > 0.99


@seeds
@pytest.mark.parametrize("method", ["nonneg", "ica"])
def test_a_pilot_does_not_miss_a_source_of_few_samples(seed, method):
    rng, _, k = sizes(seed)
    sources = rng.exponential(size=(600_000, k))
    sources[:, 0] = 100 * (1 + sources[:, 0]) * (rng.permutation(len(sources)) < 6)
    result = fit(sources @ positive_mixing(rng, k, k + 2), "-k", k, "--method", method)
    assert correlations(result["sources"], sources).min() > 0.99


def spectra_with_cosmic_rays(rng, width):
    samples, channels = int(between(rng, 150, 5000)), int(between(rng, 100, 1500))
    lines = np.linspace(0, 1, channels)[:, None] - [0.2, 0.5, 0.8]
    mixing = np.exp(-((lines / 0.05) ** 2)) + 0.03
    x = rng.poisson(100 * rng.exponential(size=(samples, 3)) @ mixing.T + 20).astype("f4")
    hits = rng.choice(samples, int(between(rng, 2, samples / 60)), replace=False)
    for hit in hits:
        x[hit, rng.integers(channels - width) + np.arange(width)] += rng.uniform(1e4, 3e4, width)
    return x, mixing, hits


@seeds
@pytest.mark.parametrize("width", [1, 3])
def test_cosmic_rays_stay_out_even_of_few_spectra(seed, width):
    x, mixing, hits = spectra_with_cosmic_rays(np.random.default_rng(seed), width)
    result = fit(x, "-k", 3, "--channel-axis", 1)
    assert result["outliers"] >= len(hits)
    assert worst_angle(result["mixing"] @ result["unmixing"] @ mixing, mixing) < 3


@pytest.mark.parametrize("method", ["nonneg", "ica"])
def test_nothing_is_screened_on_request(method):
    rng, samples, k = sizes(0)
    x = (rng.exponential(size=(samples, k)) @ positive_mixing(rng, k, 8)).clip(max=15)
    x[:2000], x[-20:-10], x[-1, 0] = -30, -x[-20:-10], 1e3
    assert held_out(fit(x, "-k", k, "--method", method)) > 2000
    kept = fit(x, "-k", k, "--method", method, "--keep-outliers", status=None)
    assert held_out(kept) == 0
    np.testing.assert_allclose(kept["mean"], x.mean(axis=0))


@seeds
@pytest.mark.parametrize("method", ["nonneg", "ica"])
def test_a_zeroed_stretch_stays_out_of_the_fit(seed, method):
    rng, samples, k = sizes(seed)
    mixing = rng.normal(size=(2 * k, 2 * k))
    x = rng.laplace(size=(samples, 2 * k)) @ mixing.T + 20 * rng.normal(size=2 * k)
    length = int(samples * between(rng, 0.001, 0.3))
    x[5000 : 5000 + length] = 0
    result = fit(x, "--method", method)
    assert result["outliers"] == length
    assert worst_angle(result["mixing"], mixing) < 3


def runs_with_levels(rng, k, step):
    mixing = rng.normal(size=(k, k))
    lengths = [int(between(rng, 500, 20_000)) for _ in range(rng.integers(2, 5))] + [20_001]
    sources = [rng.laplace(size=(length, k)) for length in lengths]
    runs = [s @ mixing.T + step * rng.normal(size=k) for s in sources]
    return [save(x, f"run{i}.h5") for i, x in enumerate(runs)], runs, sources


@pytest.mark.parametrize("seed", [0, 1, 105])
@pytest.mark.parametrize("method", ["nonneg", "ica"])
@pytest.mark.parametrize("step", [0.5, 30, 1e4])
def test_joined_recordings_keep_their_own_levels(seed, method, step):
    rng, _, k = sizes(seed)
    files, runs, sources = runs_with_levels(rng, 2 * k, step)
    result = fit(files[0], *files[1:], "--method", method)
    found = [result[f"sources_{i}"] for i in range(len(runs))]
    assert abs(correlations(np.vstack(found), np.vstack(sources))).min() > 0.99
    for x, level, own in zip(runs, result["levels"], found, strict=True):
        wanted = (x - result["offset"] - level) @ result["unmixing"].T
        np.testing.assert_allclose(own, wanted, atol=1e-3)


def test_apply_and_rebuild_know_the_recordings_of_the_fit():
    files, runs, _ = runs_with_levels(np.random.default_rng(0), 5, 30)
    result = fit(files[0], *files[1:], "--method", "ica")
    again = fit(files[0], *files[1:], "--method", "ica", ranks=3)
    assert_same_bits(result, again, ["mixing", "levels", "level_keys", "sources_1"])

    new = save(runs[1][1:], "new.h5")
    done = run("apply", "result.h5", files[-1], new, files[0], "-o", "out.h5", ranks=2)
    assert "1 of these are new" in done.stderr
    applied = load("out.h5")
    np.testing.assert_allclose(applied["sources_0"], result[f"sources_{len(runs) - 1}"], atol=1e-4)
    np.testing.assert_allclose(applied["sources_2"], result["sources_0"], atol=1e-4)
    linear = (runs[1][1:] - result["offset"]) @ result["unmixing"].T
    np.testing.assert_allclose(applied["sources_1"], linear, atol=1e-3)

    for choice in (["--drop", 0], ["--keep", "1-"]):
        run("rebuild", "result.h5", *files, *choice, "-o", "again.h5", "--force", ranks=2)
        for i, x in enumerate(runs):
            wanted = x - np.outer(result[f"sources_{i}"][:, 0], result["mixing"][:, 0])
            np.testing.assert_allclose(load("again.h5")[f"x_{i}"], wanted, atol=1e-3)


def test_joined_scenes_share_their_zero():
    rng, samples, k = sizes(0)
    mixing = positive_mixing(rng, k, 8)
    scenes = [gain * rng.exponential(size=(samples, k)) @ mixing for gain in (1, 3)]
    result = fit(save(scenes[0], "a.h5"), save(scenes[1], "b.h5"), "-k", k)
    assert "levels" not in result


@seeds
def test_sources_that_pile_up_at_their_top_are_upright(seed):
    rng, samples, k = sizes(seed)
    sources = rng.beta(between(rng, 3, 12), 1, (samples, k))
    result = fit(sources @ positive_mixing(rng, k, rng.integers(k, 20)), "-k", k)
    assert correlations(result["sources"], sources).min() > 0.99
    assert np.quantile(result["sources"], 0.02) > 0


@seeds
@pytest.mark.parametrize("refinement", ["shape", "floor"])
def test_a_film_with_a_few_thin_places_is_upright(seed, refinement):
    rng = np.random.default_rng(seed)
    energy = np.linspace(1, 2, rng.integers(50, 200))[:, None]
    mixing = np.array([6000, 1000, 1000]) * (energy > [0, 1.3, 1.6]) * energy**-3
    sources = rng.normal(size=(int(between(rng, 2000, 20_000)), 3)).clip(min=0)
    sources[:, 0] = (1 - 0.25 * sources[:, 0]).clip(min=0.1)
    result = fit(rng.poisson(sources @ mixing.T).astype("i2"), "-k", 3, "--refine", refinement)
    assert correlations(result["sources"], sources).min() > 0.9
