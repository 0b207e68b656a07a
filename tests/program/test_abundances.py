"""Abundances against SciPy's least squares, and endmembers against pure samples."""

import numpy as np
import pytest
from scipy.io import loadmat
from scipy.optimize import linear_sum_assignment, nnls
from support import assert_same_bits, fit, load, refusal, run, save, shared
from test_mixtures import reflectances, scene


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


def least_squares(x, columns, kind):
    """For fractions, |(A - x 1')a| is least on the simplex where it is least along any ray."""
    if kind == "nonnegative":
        return np.array([nnls(columns, row, maxiter=10_000)[0] for row in x])
    size, target = abs(columns).max(), np.r_[np.zeros(len(columns)), 1]
    systems = (np.r_[(columns - row[:, None]) / size, np.ones((1, len(columns.T)))] for row in x)
    rays = np.array([nnls(system, target, maxiter=10_000)[0] for system in systems])
    return rays / rays.sum(1, keepdims=True)


def check_amounts(result, x, kind):
    weights, columns = result["channel_weights"], result["endmembers"]
    weights = weights / np.linalg.norm(weights)
    corrected = (x.reshape(-1, len(weights)) - result["offset"]) * weights
    wanted = least_squares(corrected, weights[:, None] * columns, kind)
    np.testing.assert_allclose(result["abundances"].reshape(wanted.shape), wanted, atol=2e-5)
    assert result["abundances"].min() >= 0
    residual = np.linalg.norm(corrected - wanted @ columns.T * weights, axis=1)
    np.testing.assert_allclose(result["residual"].ravel(), residual, 1e-4, 1e-6 * abs(x).max())
    lack_of_fit = np.linalg.norm(residual) / np.linalg.norm(corrected)
    assert result["lack_of_fit"] == pytest.approx(lack_of_fit, 1e-4, 1e-6)


def with_known(x, spectra, *options, **how):
    np.save("spectra.npy", spectra)
    return fit(x, "--fixed-columns", "spectra.npy", "--channel-axis", -1, *options, **how)


def matched(result, spectra):
    """The abundances and the endmembers, in the true order."""
    found = result["endmembers"]
    order = linear_sum_assignment(-(spectra.T @ (found / np.linalg.norm(found, axis=0))))[1]
    return result["abundances"][..., order], found[:, order]


kinds = pytest.mark.parametrize("kind", ["nonnegative", "fractions"])


@kinds
@pytest.mark.parametrize("k", [1, 2, 3, 6, 8, 9, 17, 30])
@pytest.mark.parametrize("noise", [0, 0.02])
def test_amounts_are_the_exact_least_squares(kind, k, noise):
    rng = np.random.default_rng(k)
    spectra = reflectances(rng, rng.integers(k + 30, 200), k) * 10 ** rng.uniform(-6, 6)
    amounts = rng.dirichlet([rng.uniform(0.1, 2)] * k, 203) * rng.uniform(0.5, 1.5, (203, 1))
    x = (amounts * (rng.random(amounts.shape) < 0.8)) @ spectra.T
    x += rng.normal(0, noise * spectra.mean(), x.shape)
    x[7] *= -1
    result = with_known(x, spectra, "--abundances", kind, "--offset", 0)
    np.testing.assert_array_equal(result["endmembers"], spectra)
    assert np.ptp(result["channel_weights"]) == 0
    check_amounts(result, x, kind)


@kinds
@pytest.mark.parametrize("k", [12, 30])
def test_minerals_that_are_much_alike(kind, k):
    rng = np.random.default_rng(0)
    minerals = loadmat(shared("cuprite_spectra/Cuprite_GT_nEnd12.mat"))["M"]
    spectra = np.c_[minerals, minerals**1.2, np.roll(minerals, 1, 0)][:, :k]
    x = rng.dirichlet([0.3] * k, 500) @ spectra.T + rng.normal(0, 0.005, (500, len(spectra)))
    check_amounts(with_known(x.astype("f4"), spectra, "--abundances", kind), x.astype("f4"), kind)


@kinds
def test_columns_that_depend_on_each_other_leave_the_least_residual(kind):
    rng = np.random.default_rng(0)
    spectra = reflectances(rng, 40, 3)
    spectra = np.c_[spectra, spectra[:, :2].mean(1), 2 * spectra[:, 2]]
    x = rng.dirichlet([1] * 5, 200) @ spectra.T + rng.normal(0, 0.05, (200, 40))
    result = with_known(x, spectra, "--abundances", kind)
    wanted = least_squares(x, spectra, kind) @ spectra.T
    np.testing.assert_allclose(result["abundances"] @ spectra.T, wanted, atol=1e-5)
    assert "depend" in " ".join(result["doubts"])


@kinds
@pytest.mark.parametrize(
    "options",
    [
        [],
        ["--photon-weights"],
        ["--refine", "cone"],
        ["--method", "noisy", "--prior", "exponential"],
    ],
)
def test_amounts_are_weighted_as_the_fit_was(kind, options):
    rng = np.random.default_rng(1)
    spectra = reflectances(rng, 30, 3) ** 4
    x = rng.poisson(300 * rng.dirichlet([0.3] * 3, (30, 40)) @ spectra.T).astype("u2")
    result = fit(x, "-k", 3, "--abundances", kind, *options, status=None)
    assert result["residual"].shape == (30, 40)
    check_amounts(result, x, kind)
    if "--photon-weights" in options:
        np.testing.assert_allclose(result["channel_weights"] ** -2, x.mean((0, 1)), 0.3)
    np.testing.assert_array_equal(
        result["sources"], fit(x, "-k", 3, *options, status=None)["sources"]
    )
    run("apply", "result.h5", "x.h5", "--abundances", kind, "-o", "applied.h5")
    assert_same_bits(result, load("applied.h5"), ("abundances", "residual", "endmembers"))


@pytest.mark.parametrize("concentration", [0.2, 1])
def test_blind_fractions_of_minerals(rng, concentration):
    minerals = loadmat(shared("cuprite_spectra/Cuprite_GT_nEnd12.mat"))["M"]
    k = rng.integers(3, 6)
    spectra = minerals[:, rng.choice(12, k, replace=False)]
    shares = rng.dirichlet([concentration] * k, rng.integers(10_000, 30_000))
    x = shares @ spectra.T
    result = fit(x + rng.normal(0, 0.01 * x.mean(), x.shape), "-k", k, "--abundances", "fractions")
    assert np.sqrt(np.mean((matched(result, spectra)[0] - shares) ** 2)) < 0.03


def test_fractions_need_no_pure_sample(rng):
    k = rng.integers(3, 6)
    spectra = reflectances(rng, 50, k) * rng.uniform(0.2, 2, k)
    shares = rng.dirichlet([0.3] * k, 30_000)
    shares = shares[shares.max(1) < 0.8]
    x = shares @ spectra.T + rng.normal(0, 0.002, (len(shares), 50))
    result = fit(x, "-k", k, "--abundances", "fractions")
    found, endmembers = matched(result, spectra)
    np.testing.assert_allclose(endmembers, spectra, atol=0.03 * spectra.max())
    assert np.sqrt(np.mean((found - shares) ** 2)) < 0.01
    assert len(result["doubts"]) == 0


def test_endmembers_are_as_bright_as_pure_samples_under_uneven_light(rng):
    x, spectra = scene(rng, rng.integers(60, 150), rng.integers(3, 7), 60)
    endmembers = matched(fit(x, "-k", len(spectra.T), "--abundances", "nonnegative"), spectra)[1]
    np.testing.assert_allclose(endmembers.mean(0), spectra.mean(0), rtol=0.06)


def test_a_rare_material_gets_its_own_size(rng):
    spectra, shares = reflectances(rng, 40, 3), np.zeros((200_000, 3))
    shares[:, :2] = rng.dirichlet([0.3, 0.3], len(shares))
    shares[rng.choice(len(shares), 25)] = [0, 0, 1]
    x = shares @ spectra.T + rng.normal(0, 0.002, (len(shares), 40))
    found = matched(fit(x.astype("f4"), "-k", 3, "--abundances", "fractions"), spectra)[0]
    np.testing.assert_allclose(found, shares, atol=0.03)


def test_samson_under_the_benchmarks_convention():
    data = load(shared("samson/samson.h5"))
    result = fit(data["x"], "-k", 3, "--abundances", "nonnegative")
    amounts, endmembers = matched(result, data["truth/mixing"])
    amounts = amounts * endmembers.max(0)
    errors = amounts / amounts.sum(-1, keepdims=True) - data["truth/sources"]
    assert np.sqrt(np.mean(errors**2)) <= 0.027


def test_masks_gaps_and_unused_channels():
    x, _ = scene(np.random.default_rng(0), 40, 3, 20)
    x[..., 5], x[3, 4, 7], mask = np.nan, np.nan, np.arange(1600).reshape(40, 40) % 7 > 0
    np.save("mask.npy", mask)
    result = fit(x, "-k", 3, "--mask", "mask.npy", "--channels", "2-", "--abundances", "fractions")
    mask[3, 4] = False
    np.testing.assert_array_equal(np.isfinite(result["residual"]), mask)
    assert np.isnan(result["abundances"][~mask]).all()
    assert not result["channel_weights"][[0, 1, 5]].any()
    result.update(abundances=result["abundances"][mask], residual=result["residual"][mask])
    check_amounts(result, np.nan_to_num(x[mask]), "fractions")


def test_each_input_of_its_own_shape_gets_its_own_maps():
    x, _ = scene(np.random.default_rng(0), 60, 3, 20)
    whole = fit(x, "-k", 3, "--abundances", "fractions")
    parts = [save(x[:20], "a.h5"), save(x[20:, :31], "b.h5")]
    run("apply", "result.h5", *parts, "--abundances", "fractions", "-o", "parts.h5")
    found = load("parts.h5")
    np.testing.assert_array_equal(found["abundances_1"], whole["abundances"][20:, :31])
    np.testing.assert_array_equal(found["residual_0"], whole["residual"][:20])


def test_abundances_keep_their_bits():
    save(scene(np.random.default_rng(3), 300, 4, 24)[0].astype("f4"))
    options = ("x.h5", "-k", 4, "--abundances", "fractions")
    first = fit(*options, "--threads", 1)
    for ranks, more in [(2, ["--threads", 2]), (3, ["--memory", "4M"])]:
        other = fit(*options, *more, ranks=ranks)
        assert_same_bits(first, other, ("abundances", "residual", "endmembers", "lack_of_fit"))


def test_fractions_of_stains_are_in_doubt():
    rng = np.random.default_rng(0)
    x = (rng.gamma(2, size=(5000, 3)) * (rng.random((5000, 3)) < 0.3)) @ reflectances(rng, 12, 3).T
    x += rng.normal(0, 0.01, x.shape)
    assert "fractions cannot" in " ".join(fit(x, "-k", 3, "--abundances", "fractions")["doubts"])
    assert len(fit(x, "-k", 3, "--abundances", "nonnegative")["doubts"]) == 0


@pytest.mark.parametrize("ranks", [0, 3])
def test_signed_sources_have_no_abundances(ranks):
    rng = np.random.default_rng(0)
    fit(rng.laplace(size=(5000, 3)) @ rng.normal(size=(3, 3)))
    asked = ("x.h5", "--abundances", "fractions", "-o", "r.h5")
    assert "signed" in refusal("fit", *asked, ranks=ranks)
    assert "signed" in refusal("apply", "result.h5", *asked, ranks=ranks)
    assert "--method" in refusal("fit", *asked, "--method", "ica", ranks=ranks)
    assert "--no-sources" in refusal("fit", *asked, "--no-sources", ranks=ranks)
