"""The number of sources, and the axes that are kept, on mixtures whose sizes are drawn too."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from support import assert_same_bits, correlations, fit, load, run, save


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


def count(x, *options):
    """The search is cut short, as only the count matters."""
    arguments = ("-o", "result.h5", "--force", "--no-sources", "--max-iterations", 10)
    done = run("fit", save(x), *arguments, *options, status=None)
    assert done.returncode in (0, 3), done.stderr
    return load("result.h5")["mixing"].shape[1]


def bands(rng, channels, k):
    """Overlapping peaks: channels x k."""
    centres = (np.arange(k) + rng.uniform(0.3, 0.7, k)) / k
    places = np.linspace(0, 1, channels)[:, None]
    return np.exp(-0.5 * ((places - centres) * k / rng.uniform(0.3, 0.5)) ** 2)


def noisy(rng, x, deviation):
    return x + rng.normal(0, deviation, x.shape)


def recording(rng, channels):
    """Signed, of full rank, and with a spectrum that decays as an EEG's does."""
    sources = rng.laplace(size=(rng.integers(8000, 20000), channels))
    axes = np.linalg.qr(rng.normal(size=(channels, channels)))[0]
    return sources * (70 / np.arange(1, channels + 1)) @ axes


def in_unlike_units(rng, samples, channels):
    """Two of the sources reach only the channels with the smaller numbers."""
    sources = rng.laplace(size=(samples, rng.integers(4, 8)))
    mixing = rng.normal(size=(sources.shape[1], channels))
    is_large = np.arange(channels) < rng.integers(3, channels // 2)
    mixing[:2, is_large] = 0
    units = np.where(is_large, 10 ** rng.uniform(2, 8), 1)
    return noisy(rng, sources @ mixing, 0.1) * units, sources


@pytest.mark.parametrize("noise", [0, 0.005])
def test_fractions_keep_the_source_that_centring_removes(rng, noise):
    k = rng.integers(2, 6)
    fractions = rng.dirichlet([rng.uniform(0.15, 1)] * k, rng.integers(3000, 20000))
    x = noisy(rng, fractions @ bands(rng, rng.integers(10, 60), k).T, noise)
    result = fit(x)
    assert result["mixing"].shape[1] == k
    assert "sum to one" in " ".join(result["notes"])
    assert correlations(result["sources"], fractions).min() > 0.98
    assert count(x, "--method", "ica") == k - 1


def test_the_species_of_a_reaction_sum_to_one(rng):
    time, rate = np.linspace(0, 10, rng.integers(100, 400)), rng.uniform(0.3, 0.6)
    first, second = np.exp(-time), (np.exp(-rate * time) - np.exp(-time)) / (1 - rate)
    species = np.c_[first, second, 1 - first - second]
    assert (
        count(
            noisy(rng, species @ bands(rng, rng.integers(60, 250), 3).T, 0.002), "--channel-axis", 1
        )
        == 3
    )


@pytest.mark.parametrize("kind", ["exponential", "uniform", "laplace"])
@pytest.mark.parametrize("share", [1, 0.05])
def test_a_dark_level_is_no_source(rng, kind, share):
    shape, channels = (rng.integers(5000, 20000), rng.integers(2, 6)), rng.integers(10, 60)
    sources = getattr(rng, kind)(size=shape) * (rng.random(shape) < share)
    x = noisy(rng, sources @ bands(rng, channels, shape[1]).T, 0.01)
    assert count(x + rng.uniform(0.2, 1, channels)) == shape[1]


@pytest.mark.parametrize("options", [(), ("--photon-weights",)])
def test_a_few_photons_per_sample(rng, options):
    k = rng.integers(2, 5)
    sources = rng.uniform(0.2, 0.6) * rng.exponential(size=(rng.integers(30000, 60000), k))
    x = rng.poisson(sources @ bands(rng, rng.integers(4 * k, 60), k).T)
    assert count(x, *options) == k


@pytest.mark.parametrize("options", [(), ("--photon-weights",)])
def test_counts_in_lines_on_a_faint_continuum(rng, options):
    """As in an X-ray map, most channels are nearly empty, and most counts lie in a few samples."""
    channels, samples = rng.integers(150, 300), rng.integers(3000, 6000)
    spectra = bands(rng, channels, 3) ** 40 + 0.002
    sources = rng.exponential(10, (samples, 3)) * (rng.random((samples, 3)) < 0.2)
    assert count(rng.poisson(sources @ spectra.T), *options) == 3


@pytest.mark.parametrize("solver", ["root", "subspace"])
def test_noise_that_neighbours_share(rng, solver):
    side, channels, k = rng.integers(70, 110), rng.integers(100, 200), rng.integers(3, 9)
    maps = np.maximum(gaussian_filter(rng.normal(size=(side, side, k)), (6, 6, 0)), 0) ** 2
    blur = rng.uniform(1, 2)
    noise = gaussian_filter(rng.normal(size=(side, side, channels)), (blur, blur, 0))
    x = maps / maps.std() @ rng.normal(size=(k, channels)) + noise / noise.std()
    assert count(x, "--method", "ica", "--channel-axis", 2, "--eigensolver", solver) == k


def test_few_independent_samples_do_not_make_sources_of_noise(rng):
    k, channels = rng.integers(2, 6), rng.integers(30, 60)
    mixing = rng.normal(size=(k, channels))
    assert count(noisy(rng, rng.exponential(size=(rng.integers(70, 400), k)) @ mixing, 0.05)) == k
    noise = gaussian_filter(rng.normal(size=(8000, channels)), (rng.uniform(3, 8), 0))
    assert count(rng.laplace(size=(8000, k)) @ mixing + noise, "--method", "ica") == k


def test_an_even_square_mixture_is_not_smooth_noise(rng):
    """Its spectrum has the same shape, but lasts."""
    channels = rng.integers(70, 80)
    mixing = rng.random((channels, channels)) + 4 * np.eye(channels)
    assert count(rng.exponential(size=(10000, channels)) @ mixing) == channels


def test_rounding_is_no_source(rng):
    channels, step = rng.integers(6, 24), 10 ** rng.uniform(-2, 0)
    x = recording(rng, channels)
    assert count(np.round(x / step) * step, "--method", "ica") == channels
    x -= x.mean(axis=1, keepdims=True)
    assert count(np.round(x / step) * step, "--method", "ica") == channels - 1


def test_rounding_does_not_hide_a_floor(rng):
    k, channels = rng.integers(2, 6), rng.integers(16, 64)
    x = noisy(rng, rng.laplace(size=(10000, k)) @ rng.normal(size=(k, channels)), 0.5)
    assert count(np.round(x - x.mean(axis=1, keepdims=True), 2), "--method", "ica") == k


def test_offsets_and_drift_leave_a_recording_its_rank(rng):
    channels = rng.integers(16, 33)
    x = recording(rng, channels)
    x += np.cumsum(rng.normal(0, 1.5, x.shape), axis=0) + rng.uniform(5e3, 3e4, channels)
    assert count(x) == channels


@pytest.mark.parametrize("is_given", [False, True])
def test_sources_in_the_smaller_units_are_kept(rng, is_given):
    x, sources = in_unlike_units(rng, rng.integers(5000, 20000), rng.integers(24, 80))
    options = ("--method", "ica", *(("-k", sources.shape[1]) if is_given else ()))
    result = fit(x, *options)
    assert result["mixing"].shape[1] == sources.shape[1]
    assert abs(correlations(result["sources"], sources)).min() > 0.98
    assert_same_bits(fit(x, *options, ranks=3), result)


@pytest.mark.parametrize("seed", range(40, 50))
def test_unlike_units_in_a_short_table(seed):
    rng = np.random.default_rng(seed)
    x, sources = in_unlike_units(rng, rng.integers(100, 200), rng.integers(150, 300))
    assert count(x, "--method", "ica", "--channel-axis", 1) == sources.shape[1]


def test_unlike_units_without_a_floor(rng):
    channels = rng.integers(20, 60)
    x = 0.003 * recording(rng, channels)
    sources, mixing = rng.laplace(size=(len(x), 4)), rng.normal(size=(4, channels))
    mixing[:2, :8] = 0
    x += sources @ mixing
    x[:, :8] *= 10 ** rng.uniform(4, 8)
    result = fit(x, "--method", "ica", "-k", sources.shape[1])
    assert abs(correlations(result["sources"], sources)).min() > 0.95


def test_a_line_in_one_channel_is_not_its_noise(rng):
    channels = rng.integers(16, 60)
    mixing = np.c_[bands(rng, channels, 3), np.arange(channels) == rng.integers(channels)]
    sources = rng.exponential(size=(10000, 4))
    x = noisy(rng, sources @ mixing.T, rng.uniform(0.01, 0.1))
    assert count(x) == 4
    assert correlations(fit(x, "-k", 4)["sources"], sources).min() > 0.98


def test_a_rare_source_counts(rng):
    sources = rng.exponential(size=(50000, rng.integers(3, 6)))
    sources[:, 0] *= 20 * (rng.random(50000) < rng.uniform(0.0005, 0.003))
    x = noisy(rng, sources @ rng.random((sources.shape[1], rng.integers(12, 40))), 0.01)
    assert count(x, "--method", "ica") == sources.shape[1]
