"""Noisy ICA: each prior, noise model, E-step and constraint, and what the result holds."""

import itertools

import h5py
import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import multivariate_normal
from support import (
    amari,
    assert_same_bits,
    correlations,
    fit,
    load,
    mix,
    noisy_mixture,
    refusal,
    run,
    save,
)

NOISY = ("--method", "noisy")


def mixing_error(result, mixing):
    return amari(np.linalg.pinv(result["mixing"]) @ mixing)


def exact_posterior(result, x):
    """Log-likelihood, means and variances under a result's mixture priors, by enumeration."""
    a, noise = result["mixing"], result["noise_covariance"]
    noise = np.diag(noise) if noise.ndim == 1 else noise
    rows, logs, means, variances = np.arange(a.shape[1]), [], [], []
    for choice in itertools.product(range(result["priors/weights"].shape[1]), repeat=len(rows)):
        w, m, v = (result[f"priors/{n}"][rows, choice] for n in ("weights", "means", "variances"))
        covariance, centred = a * v @ a.T + noise, x - result["offset"] - a @ m
        gain = np.linalg.solve(covariance, a * v)
        logs.append(np.log(w).sum() + multivariate_normal(cov=covariance).logpdf(centred))
        means.append(m + centred @ gain)
        variances.append(v - (a * v * gain).sum(axis=0) + means[-1] ** 2)
    share = np.exp(logs - logsumexp(logs, axis=0))[..., None]
    mean = (share * means).sum(axis=0)
    return logsumexp(logs, axis=0).mean(), mean, (share * variances).sum(axis=0) - mean**2


@pytest.mark.parametrize(
    ("e_step", "noise", "tolerance"),
    [
        ("exact", "isotropic", 1e-5),
        ("exact", "diagonal", 1e-5),
        ("exact", "full", 1e-5),
        ("per-sample-ep", "isotropic", 1e-2),
        ("shared-ep", "isotropic", 2e-2),
    ],
)
def test_outputs_of_fit_and_apply_match_enumeration(e_step, noise, tolerance):
    x, _, _ = noisy_mixture("exponential", 2, 6, 6000)
    x *= 1000
    options = ("-k", 2, "--e-step", e_step, "--noise", noise, "--posterior-variance")
    result = fit(x[:4000], *NOISY, *options)
    run("apply", "result.h5", save(x[4000:]), "-o", "new.h5", "--posterior-variance", ranks=2)
    for found, data in ((result, x[:4000]), (load("new.h5"), x[4000:])):
        log_likelihood, mean, variance = exact_posterior(result, data)
        assert found["log_likelihood"] == pytest.approx(log_likelihood, abs=tolerance)
        assert abs(found["sources"] - mean).mean() < tolerance
        # Shared EP gives all samples one cavity variance, so its variances are the rougher.
        roughness = 2 if e_step == "shared-ep" else 1
        assert abs(found["source_variance"] - variance).mean() < roughness * tolerance


@pytest.mark.parametrize("noise", ["isotropic", "diagonal"])
def test_missing_entries_are_integrated_out(noise):
    """scikit-learn/scikit-learn#8447"""
    x, mixing, _ = noisy_mixture("laplace", 2, 8, 20000)
    x += 1000
    gaps = np.where(np.random.default_rng(1).random(x.shape) < 0.1, np.nan, x)
    gaps[5] = np.nan
    result = fit(gaps, *NOISY, "-k", 2, "--noise", noise, ranks=3)
    assert_same_bits(result, fit(gaps, *NOISY, "-k", 2, "--noise", noise))
    assert result["invalid_samples"] == 1
    assert mixing_error(result, mixing) < 0.03
    np.testing.assert_allclose(result["noise_covariance"], 0.09, rtol=0.1)
    run("apply", "result.h5", "x.h5", "-o", "again.h5", ranks=2)
    again = load("again.h5")
    np.testing.assert_allclose(again["sources"], result["sources"], atol=2e-3)
    assert again["log_likelihood"] == pytest.approx(result["log_likelihood"], abs=1e-4)
    # The samples that lack just channel 0 follow the model without that channel.
    rows = np.isnan(gaps[:, 0]) & np.isfinite(gaps[:, 1:]).all(axis=1)
    without = result | {n: result[n][1:] for n in ("mixing", "offset", "noise_covariance")}
    log_likelihood, mean, _ = exact_posterior(without, x[rows, 1:])
    assert abs(result["sources"][rows] - mean).mean() < 0.01
    run("apply", "result.h5", save(gaps[rows]), "-o", "rows.h5")
    assert load("rows.h5")["log_likelihood"] == pytest.approx(log_likelihood, abs=0.01)


@pytest.mark.parametrize("channels", [6, 50])
def test_gaussian_prior_is_probabilistic_pca(channels):
    x, _, _ = noisy_mixture("gaussian", 2, channels, 5000)
    result = fit(x, *NOISY, "-k", 2, "--prior", "gaussian")
    values, vectors = np.linalg.eigh(np.cov(x.T, ddof=0))
    variance = values[:-2].mean()
    wanted = (vectors[:, -2:] * np.sqrt(values[-2:] - variance))[:, ::-1]
    np.testing.assert_allclose(abs(result["mixing"]), abs(wanted), atol=1e-3)
    np.testing.assert_allclose(result["noise_covariance"], variance, rtol=1e-4)
    model = multivariate_normal(x.mean(axis=0), wanted @ wanted.T + variance * np.eye(channels))
    assert result["log_likelihood"] == pytest.approx(model.logpdf(x).mean(), abs=1e-5)
    assert result["bic"] == pytest.approx(2 * channels * np.log(5000) - 2 * model.logpdf(x).sum())
    assert "up to a rotation" in result["notes"][0]


@pytest.mark.parametrize(
    ("prior", "noise"), [("gaussian", "diagonal"), ("mixture", "diagonal"), ("laplace", "full")]
)
def test_unequal_noise(prior, noise):
    x, _, _ = noisy_mixture("laplace", 2, 7, 100000, noise=0)
    variances = np.geomspace(0.02, 0.2, 7)
    x += np.random.default_rng(5).normal(size=x.shape) * np.sqrt(variances)
    found = fit(x, *NOISY, "-k", 2, "--prior", prior, "--noise", noise)["noise_covariance"]
    np.testing.assert_allclose(
        found, np.diag(variances) if noise == "full" else variances, atol=0.01
    )


def test_known_noise_per_channel():
    x, mixing, _ = noisy_mixture("laplace", 3, 3, 30000)
    with h5py.File("noise.h5", "w") as file:
        file["v"] = [0.09, 0.08, 0.1]
    result = fit(x, *NOISY, "--noise-variance", "noise.h5:/v")
    np.testing.assert_allclose(result["noise_covariance"], [0.09, 0.08, 0.1])
    assert mixing_error(result, mixing) < 0.03


@pytest.mark.parametrize(
    "options",
    [
        "--optimizer em --tolerance 1e-6",
        "--optimizer adaptive-em",
        "--optimizer bfgs",
        "--optimizer vb-em --tolerance 1e-6",
        "--e-step per-sample-ep",
        "--e-step linear-response",
        "--e-step linear-response --optimizer em --tolerance 1e-6",
        "--e-step mean-field",
    ],
)
def test_optimizers_and_e_steps_agree(options):
    x, _, _ = noisy_mixture("laplace", 3, 5, 3000)
    usual = fit(x, *NOISY, "-k", 3, "--prior", "laplace")
    other = fit(x, *NOISY, "-k", 3, "--prior", "laplace", *options.split())
    bound = 0.3 if "mean-field" in options else 0.03  # the factorised posterior is biased
    assert mixing_error(other, usual["mixing"]) < bound


@pytest.mark.parametrize("prior", ["binary", "binary01", "mixture"])
def test_binary_sources_get_per_sample_ep(prior):
    x, _, sources = noisy_mixture("binary", 4, 4, 10000, noise=0.1)
    if prior == "binary01":
        sources = (sources + 1) / 2
        x = mix(2 * sources)[0] + np.random.default_rng(0).normal(0, 0.1, x.shape)
    result = fit(x, *NOISY, "--prior", prior)
    assert result["e_step"] == "per-sample-ep"
    assert abs(correlations(result["sources"], sources)).min() > 0.995
    assert np.quantile(result["sources"], 0.75) == pytest.approx(1, abs=0.03)


def test_a_prior_per_source_sets_the_order():
    rng = np.random.default_rng(0)
    n = 20000
    columns = [rng.exponential(size=n), rng.choice([-1, 1], n), rng.laplace(0, 0.5**0.5, n)]
    x, mixing = mix(np.column_stack(columns), 5)
    x += rng.normal(0, 0.2, x.shape)
    result = fit(x, *NOISY, "--prior", "exponential,binary,laplace")
    np.testing.assert_allclose(abs(result["mixing"]), abs(mixing), atol=0.03)


@pytest.mark.parametrize("optimizer", ["lbfgs", "adaptive-em"])
def test_known_columns_stay_and_give_their_units(optimizer):
    x, mixing, sources = noisy_mixture("exponential", 3, 8, 10000)
    with h5py.File("known.h5", "w") as file:
        file["spectra"] = 5 * mixing[:, [2]]
    options = ("-k", 3, "--prior", "exponential", "--optimizer", optimizer)
    result = fit(x, *NOISY, *options, "--fixed-columns", "known.h5:/spectra")
    assert (result["mixing"][:, 0] == 5 * mixing[:, 2]).all()
    assert result["sources"][:, 0].mean() == pytest.approx(sources[:, 2].mean() / 5, rel=0.03)
    assert mixing_error(result, mixing) < 0.02


def test_bic_and_relevance_priors_find_the_count():
    x, _, _ = noisy_mixture("laplace", 3, 8, 500)
    result = fit(x, *NOISY, "-k", "2-6", "--prior", "laplace")
    assert result["mixing"].shape == (8, 3)
    assert list(result["selection/sources"]) == [2, 3, 4, 5, 6]
    assert result["bic"] == result["selection/bic"].min()
    options = ("-k", 6, "--prior", "laplace", "--optimizer", "vb-em", "--tolerance", 1e-6)
    assert fit(x, *NOISY, *options)["mixing"].shape == (8, 3)


@pytest.mark.parametrize("prior", ["mixture", "laplace"])
@pytest.mark.parametrize("channels", [3, 5])
def test_vanishing_noise_is_not_a_finding(prior, channels):
    x, mixing, _ = noisy_mixture("laplace", 3, channels, 20000, noise=0)
    result = fit(x, *NOISY, "-k", 3, "--prior", prior)
    assert not result["noise_is_estimated"]
    assert "not an estimate" in result["notes"][-1]
    assert mixing_error(result, mixing) < 0.02


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--prior gaussian --noise full -k 1", "cannot be told from a Gaussian source"),
        ("--prior gaussian", "use at most 3 of them"),
        ("--prior gaussian --noise diagonal -k 2", "use at most 1 of them"),
        ("--prior laplace --e-step exact", "--e-step exact"),
        ("--prior cauchy", "choose from mixture"),
        ("--prior mixture:1/2", "WEIGHT/MEAN/VARIANCE"),
        ("--prior laplace,laplace -k 3", "as many as -k"),
        ("--noise-variance -1", "must be positive"),
        ("--optimizer pca", "has lbfgs, em"),
        ("-k 3-2", "from low to high"),
    ],
)
def test_refusals(options, words):
    path = save(noisy_mixture("laplace", 2, 4, 1000)[0])
    assert words in refusal("fit", path, "-o", "out.h5", *NOISY, *options.split(), ranks=2)


@pytest.mark.parametrize("option", ["--prior laplace", "-k 2-3", "--posterior-variance"])
def test_its_options_need_the_method(option):
    assert "--method noisy" in refusal("fit", save(np.eye(9, 3)), "-o", "out.h5", *option.split())
