"""The default on physical mixtures, whose sources depend on each other.

Each test draws its sizes and rarities from its seed.
"""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from scipy.optimize import linear_sum_assignment
from support import assert_same_bits, correlations, fit, load, refusal, run, save, shared


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


def mean_angle(found, truth, is_signed=False):
    """In degrees. Unless they are signed, a column that is upside down counts as nearly 180."""
    cosines = (found / np.linalg.norm(found, axis=0)).T @ (truth / np.linalg.norm(truth, axis=0))
    matched = cosines[linear_sum_assignment(-abs(cosines))].clip(-1, 1)
    return np.degrees(np.arccos(abs(matched) if is_signed else matched)).mean()


def error(x, truth, *options):
    result = fit(x, "-k", truth.shape[1], "--channel-axis", x.ndim - 1, *options)
    return mean_angle(result["mixing"], truth)


def bumps(channels, centres, width):
    return np.exp(-(((np.arange(channels)[:, None] - centres) / width) ** 2) / 2)


def line_spectra(rng, channels, k):
    """Five narrow lines each, so that some channels see one source alone."""
    lines = [bumps(channels, rng.uniform(0, channels, 5), channels / 100) for _ in range(k)]
    return np.column_stack([some @ rng.uniform(0.3, 1, 5) for some in lines])


def reflectances(rng, channels, k):
    """Smooth, alike, and nowhere near zero."""
    wiggles = gaussian_filter(rng.normal(size=(channels, k)), (channels / 25, 0))
    return np.exp(0.3 * wiggles / wiggles.std())


def patches(rng, side, k, blur=3):
    field = gaussian_filter(rng.normal(size=(side, side, k)), (blur, blur, 0))
    return field / field.std()


def scene(rng, side, k, channels):
    """Materials that exclude each other, under uneven light, each varying by 2%."""
    shares = np.exp(4 * patches(rng, side, k))
    shares *= rng.uniform(0.7, 1.3, (side, side, 1)) / shares.sum(-1, keepdims=True)
    spectra = reflectances(rng, channels, k)
    variation = gaussian_filter(rng.normal(size=(side, side, channels)), (0, 0, channels / 10))
    x = shares @ spectra.T * (1 + 0.02 * variation / variation.std())
    return x + rng.normal(0, 0.005, x.shape), spectra


def test_a_scene_of_materials_that_vary(rng):
    x, spectra = scene(rng, rng.integers(60, 200), rng.integers(3, 9), rng.integers(40, 200))
    assert error(x, spectra) < 1.5
    result = load("result.h5")
    assert result["refinement"] == "mixture"
    assert result["mixing"].min() >= 0
    assert not result["offset"].any()
    np.testing.assert_allclose(
        result["unmixing"] @ result["mixing"], np.eye(len(spectra.T)), atol=1e-6
    )
    np.testing.assert_allclose(x @ result["unmixing"].T, result["sources"], atol=1e-3)


@pytest.mark.parametrize("seed", range(8))
def test_a_few_pure_samples_among_very_many(seed):
    rng = np.random.default_rng(seed)
    samples, spectra = rng.integers(50_000, 300_000), reflectances(rng, 60, 5)
    shares = np.zeros((samples, 5))
    shares[:, :2] = rng.dirichlet([0.3, 0.3], samples)
    for target in (2, 3, 4):
        shares[rng.choice(samples, rng.integers(10, 40))] = np.eye(5)[target]
    x = shares * rng.uniform(0.8, 1.2, (samples, 1)) @ spectra.T
    assert error(x + rng.normal(0, 0.003, x.shape), spectra) < 1


def test_fractions_of_which_none_is_pure(rng):
    k = rng.integers(3, 6)
    shares = rng.dirichlet([0.3] * k, rng.integers(10_000, 50_000))
    spectra = reflectances(rng, rng.integers(30, 100), k)
    x = shares[shares.max(1) < 0.8] @ spectra.T
    assert error(x + rng.normal(0, 0.002, x.shape), spectra) < 0.5


@pytest.mark.parametrize(("concentration", "bound"), [(1, 0.5), (2, 3)])
def test_an_even_cloud_in_many_noisy_channels_keeps_its_size(rng, concentration, bound):
    spectra = reflectances(rng, rng.integers(150, 250), rng.integers(3, 7))
    x = rng.dirichlet([concentration] * len(spectra.T), rng.integers(10_000, 30_000)) @ spectra.T
    assert error(x + rng.normal(0, 0.02, x.shape), spectra) < bound


def test_even_fractions_of_smooth_spectra(rng):
    k, channels = rng.integers(2, 5), rng.integers(50, 150)
    spectra = sum(bumps(channels, rng.uniform(0, channels, k), channels / 12) for _ in range(3))
    x = rng.dirichlet([1] * k, rng.integers(4000, 20_000)) @ (spectra.T + 0.02)
    assert error(x + rng.normal(0, 0.02 * x.std(), x.shape), spectra + 0.02) < 1


@pytest.mark.parametrize(("level", "noise"), [(0, 0), (0, 3), (0.5, 0), (300, 3)])
@pytest.mark.parametrize("spare", [0, 1, 8])
def test_stained_cells_on_an_empty_background(rng, level, noise, spare):
    k, samples = rng.integers(3, 5), rng.integers(20_000, 60_000)
    is_cell = rng.random((samples, 1)) < rng.uniform(0.15, 0.4)
    stains = rng.gamma(2, size=(samples, k)) * (rng.random((samples, k)) < 0.4) * is_cell
    spectra = np.eye(k + spare, k) + 0.4 * rng.random((k + spare, k))
    dark = level * rng.uniform(0.8, 1.2, k + spare)
    x = rng.poisson(200 * stains @ spectra.T + dark) + rng.normal(0, noise, (samples, k + spare))
    assert error(x, spectra) < 2


def test_fractions_of_overlapping_bands(rng):
    k, channels = rng.integers(3, 6), rng.integers(24, 60)
    spectra = bumps(channels, np.linspace(0.2, 0.8, k) * channels, channels / 8)
    x = rng.dirichlet([rng.uniform(0.1, 0.4)] * k, rng.integers(20_000, 100_000)) @ spectra.T
    assert error(x + rng.normal(0, 0.005, x.shape), spectra) < 2


def test_a_reaction_whose_middle_species_is_never_alone(rng):
    time, rate = np.linspace(0, 10, rng.integers(100, 500)), rng.uniform(0.3, 0.6)
    first, second = np.exp(-time), (np.exp(-rate * time) - np.exp(-time)) / (1 - rate)
    spectra = line_spectra(rng, rng.integers(150, 400), 3)
    x = np.column_stack([first, second, 1 - first - second]) @ spectra.T
    assert error(x + rng.normal(0, 0.002, x.shape), spectra) < 3


@pytest.mark.parametrize("is_turned", [False, True])
def test_a_table_of_mixtures_either_way_round(rng, is_turned):
    k = rng.integers(3, 5)
    shares = rng.dirichlet([4] * k, rng.integers(20, 80))
    spectra = line_spectra(rng, rng.integers(300, 900), k)
    x = shares @ spectra.T + rng.normal(0, 0.001, (len(shares), len(spectra)))
    assert (error(x.T, shares) if is_turned else error(x, spectra)) < 2


@pytest.mark.parametrize(("counts", "bound"), [(300, 3), (50, 6)])
def test_photon_counts_of_cores_that_lie_within_shells(rng, counts, bound):
    side, channels = rng.integers(70, 110), rng.integers(300, 900)
    lines = bumps(channels, np.linspace(0.1, 0.9, 7) * channels, channels / 200)
    spectra = lines @ np.r_[np.eye(3), np.eye(3) / 2, [[0.1, 0.1, 0.2]]] + 0.003
    spectra /= spectra.sum(0)
    blobs, ramp = patches(rng, side, 1, 4)[..., 0], np.linspace(-0.3, 1.3, side).clip(0, 1)
    core, shell = (blobs - 1.2).clip(0), 1.5 * (blobs - 0.3).clip(0, 0.9)
    amounts = np.dstack([0.3 * np.tile(ramp, (side, 1)), shell, core])
    x = rng.poisson(counts * amounts / amounts.sum(-1).mean() @ spectra.T)
    assert error(x.astype("u2"), spectra) < bound


def test_dyes_on_a_dark_level(rng):
    side, channels, dark = rng.integers(150, 300), rng.integers(8, 17), rng.integers(100, 1000)
    dyes = patches(rng, side, 3, 2).clip(0) ** 2
    glow = (patches(rng, side, 1, 10) + 1).clip(0) / 2 + gaussian_filter(dyes.sum(-1), 4)[
        ..., None
    ] / 3
    narrow = bumps(channels, np.array([0.1, 0.3, 0.55]) * channels, channels / 9)
    spectra = np.c_[narrow, bumps(channels, [0.3 * channels], channels / 3)]
    x = rng.poisson(200 * np.dstack([dyes, glow]) @ (spectra / spectra.sum(0)).T) + dark
    assert error((x + rng.normal(0, 2, x.shape)).round().astype("u2"), spectra) < 10
    np.testing.assert_allclose(load("result.h5")["offset"], dark, atol=15)


@pytest.mark.parametrize("is_binary", [False, True])
def test_sparse_independent_sources_under_noise(rng, is_binary):
    shape = (rng.integers(30_000, 150_000), rng.integers(3, 7))
    sources = (rng.random(shape) < rng.uniform(0.05, 0.2)) * (
        1.0 if is_binary else rng.exponential(2, shape)
    )
    x = sources @ rng.random((shape[1], rng.integers(16, 40)))
    result = fit(x + rng.normal(0, 0.02 if is_binary else 0.1, x.shape), "-k", shape[1])
    assert result["refinement"] in ("shape", "floor")
    assert correlations(result["sources"], sources).min() > 0.98


def test_offsets_and_drift_do_not_make_a_mixture_of_signed_sources(rng):
    k = rng.integers(8, 20)
    x = rng.laplace(size=(20_000, k)) @ rng.normal(size=(k, k))
    x += np.cumsum(rng.normal(0, 0.02, x.shape), 0) + rng.uniform(2e3, 1e4, k)
    assert fit(x, "-k", k)["refinement"] not in ("mixture", "cone")


def test_a_forced_refinement_is_told_of_its_rivals():
    x, spectra = scene(np.random.default_rng(0), 80, 4, 50)
    forced = fit(x, "-k", 4, "--refine", "shape")
    wrong = mean_angle(forced["mixing"], spectra, is_signed=True)
    assert wrong > 5
    assert forced["ambiguity"].mean() == pytest.approx(wrong, abs=1.5)
    assert fit(x, "-k", 4)["ambiguity"].max() < 3


def test_repeated_and_constant_channels_get_their_own_rows():
    x, spectra = scene(np.random.default_rng(1), 60, 3, 30)
    result = fit(np.dstack([x, 2 * x[..., :1], np.full((60, 60), 7)]), "-k", 3)
    assert mean_angle(result["mixing"][:30], spectra) < 1.5
    np.testing.assert_allclose(result["mixing"][30], 2 * result["mixing"][0], rtol=0.05)
    assert not result["mixing"][31].any()
    assert result["offset"][31] == 7


def test_wide_data_is_applied_as_it_was_fitted():
    x, spectra = scene(np.random.default_rng(2), 50, 4, 1500)
    assert error(x, spectra) < 1.5
    run("apply", "result.h5", "x.h5", "-o", "applied.h5")
    np.testing.assert_allclose(
        load("applied.h5")["sources"], load("result.h5")["sources"], atol=1e-3
    )


def test_one_source_is_no_mixture():
    save(np.random.default_rng(0).random((500, 4)))
    assert "two or more" in refusal("fit", "x.h5", "-k", 1, "--refine", "mixture", "-o", "r.h5")


def test_a_mixture_keeps_its_bits():
    save(scene(np.random.default_rng(3), 400, 4, 24)[0].astype("f4"))
    names = ("mixing", "unmixing", "sources", "ambiguity", "history/objective")
    first = fit("x.h5", "-k", 4, "--threads", 1, "--tolerance", 1e-5)
    assert first["refinement"] == "mixture"
    for ranks, options in [(2, ["--threads", 2]), (3, ["--memory", "4M"])]:
        assert_same_bits(
            first, fit("x.h5", "-k", 4, "--tolerance", 1e-5, *options, ranks=ranks), names
        )


def test_a_mixture_resumes_to_the_same_bits():
    save(scene(np.random.default_rng(3), 100, 3, 12)[0].astype("f4"))
    whole = fit("x.h5", "-k", 3, "--tolerance", 1e-5)
    assert whole["refinement"] == "mixture"
    arguments = ["fit", "x.h5", "-k", 3, "--tolerance", 1e-5, "-o", "chain.h5", "--checkpoint", "c"]
    statuses = [run(*arguments, "--time-limit", 0, status=75).returncode]
    while statuses[-1] == 75 and len(statuses) < 500:
        statuses.append(run(*arguments, "--time-limit", 0.02, status=None).returncode)
    assert statuses[-1] == 0
    assert_same_bits(whole, load("chain.h5"), ("mixing", "sources", "ambiguity"))


def test_the_noisy_method_starts_from_the_same_candidates():
    path = shared("unmixing/hysu_large.h5")
    options = ["--method", "noisy", "--prior", "exponential", "--positive-mixing"]
    result = fit(path, "-k", 6, "--channel-axis", 2, *options, status=None)
    assert mean_angle(result["mixing"], load(path)["truth/mixing"]) < 10


@pytest.mark.parametrize(
    ("name", "bound"),
    [
        ("samson/samson", 2),
        ("amino_fluorescence/amino_fluorescence", 3.1),
        ("carbs_raman/carbs_raman", 2),
        ("unmixing/dorrit_eem", 8.7),
        ("unmixing/flow_beads", 3.1),
        ("unmixing/ftir_ethanol_glucose", 25),
        ("unmixing/gse19830_tissues", 7.6),
        ("unmixing/hplc_dad_als2004", 7.1),
        ("unmixing/hysu_large", 2),
        ("unmixing/hysu_targets", 6),
        ("unmixing/muufl_gulfport", 8),
        ("unmixing/nir_ternary", 25),
        ("unmixing/uv_metal_ions", 12),
        ("unmixing/uv_metal_ions_trimmed", 12),
    ],
)
def test_measured_mixtures(name, bound):
    data = load(shared(f"{name}.h5"))
    assert error(data["x"], data["truth/mixing"]) <= bound


def test_energy_loss_spectra_are_those_of_the_phases():
    data = load(shared("eels_cuzn/eels_cuzn.h5"))
    result = fit(data["x"], "-k", 3)
    assert result["mixing"].min() >= 0
    pixels = data["x"].reshape(-1, 162).T.astype(float)
    for column in result["mixing"].T:
        assert mean_angle(pixels, column[:, None]) < 2


def test_a_shore_shows_its_water():
    data = load(shared("moffett/moffett.h5"))
    assert error(data["x"], data["reference/mixing"]) < 8
    assert correlations(load("result.h5")["sources"], data["reference/sources"]).min() > 0.8
