"""The default refinement beats the paper's solution and FastICA, on clean and on dirty data."""

import numpy as np
import pytest
from PIL import Image
from support import (
    amari,
    assert_same_bits,
    correlations,
    exponential,
    fastica,
    fit,
    load,
    mix,
    save,
    score,
    shared,
    simulate,
)


def error(result, mixing):
    return amari(result["unmixing"] @ mixing)


@pytest.mark.parametrize(
    ("options", "gain"),
    [
        ("--distribution exponential", 100),
        ("--distribution sparse --baseline 1", 100),
        ("--distribution uniform", 20),
        ("--distribution exponential --noise 0.1", 2.5),
    ],
)
def test_far_below_fastica(options, gain):
    made = load(simulate("-k", 8, "--samples", 10**6, "--seed", 1, *options.split()))
    result = fit("mix.h5", "--no-sources")
    assert gain * error(result, made["truth/mixing"]) < amari(
        fastica(made["x"]) @ made["truth/mixing"]
    )
    assert result["passes"] < 15


@pytest.mark.parametrize(
    ("name", "k", "figure", "bound"),
    [
        ("natural_images/three_images", 3, "mean_correlation", 0.995),
        ("natural_images/nine_images", 9, "mean_correlation", 0.985),
        ("amino_fluorescence/amino_fluorescence", 3, "mean_angle", 2.0),
    ],
)
def test_measured_data(name, k, figure, bound):
    path = shared(f"{name}.h5")
    assert not fit(path, "-k", k, *["--refine", "cone"] * (figure == "mean_angle"))["signed"]
    figures = score(path)
    assert figures[figure] >= bound if figure == "mean_correlation" else figures[figure] <= bound
    assert min(figures["correlations"]) > 0


def test_no_picture_comes_out_inverted():
    pictures = [
        np.asarray(Image.open(p), float) for p in sorted(shared("natural_images").glob("*.tiff"))
    ]
    rng = np.random.default_rng(11)
    for trial in range(50):
        patches = []
        for index in rng.choice(9, rng.integers(2, 7), replace=False):
            top, left = (rng.integers(extent - 159) for extent in pictures[index].shape)
            patch = pictures[index][top : top + 160, left : left + 160].ravel()
            clipped = trial % 2 and rng.random() < 0.5
            patches.append(patch.clip(max=np.quantile(patch, 0.85)) if clipped else patch)
        sources = np.column_stack(patches)
        result = fit(sources @ rng.normal(size=(len(patches),) * 2))
        assert correlations(result["sources"], sources).min() > 0, trial


def spoil(kind, x, mixing, rng):
    x, few = x.copy(), rng.choice(len(x), len(x) // 1000, replace=False)
    if kind == "hot pixels":
        x[few, rng.integers(x.shape[1], size=len(few))] += 50 * x.std()
    elif kind == "cosmic rays":
        x[few] += 30 * x.std() * rng.uniform(size=x[few].shape)
    elif kind == "fill values":
        x[few] = 1e30
    elif kind == "sign flips":
        x[few] *= -1
    elif kind == "saturation":
        x = x.clip(max=np.quantile(x, 0.99, axis=0))
    else:
        x += 10 * x.std() * rng.normal(size=len(mixing))
    return x


@pytest.mark.parametrize(
    "kind", ["hot pixels", "cosmic rays", "fill values", "sign flips", "saturation", "dark offset"]
)
@pytest.mark.parametrize(("channels", "samples"), [(6, 30000), (10, 300000)])
def test_faults_stay_out_of_the_fit(kind, channels, samples):
    ratios = []
    for seed in range(3):
        x, mixing, sources = exponential(6, channels, samples, seed)
        clean = error(fit(x, "-k", 6, "--no-sources"), mixing)
        spoilt = spoil(kind, x, mixing, np.random.default_rng(seed))
        result = fit(spoilt, "-k", 6, ranks=seed)
        ratios.append(error(result, mixing) / clean)
        faulty = (spoilt != x).any(axis=1) & (kind != "dark offset")
        left_out = result["outliers"] + result["saturated_samples"]
        assert 0.9 * faulty.sum() <= left_out <= faulty.sum() + samples // 2000
        assert correlations(result["sources"][~faulty], sources[~faulty]).min() > 0.9999
        assert np.quantile(result["sources"], 0.03) > -0.01
        wanted = (spoilt - result["offset"]) @ result["unmixing"].T
        np.testing.assert_allclose(result["sources"], wanted, rtol=1e-3, atol=1e-3)
    assert np.median(ratios) < 3


@pytest.mark.parametrize(("channels", "noise"), [(4, 0), (12, 0), (12, 0.002)])
def test_sources_that_sum_to_one(channels, noise):
    rng = np.random.default_rng(0)
    sources = rng.dirichlet(np.ones(4), 20000)
    x, mixing = mix(sources, channels)
    result = fit(x + rng.normal(0, noise, x.shape), "-k", 4)
    assert result["refinement"] == "cone"
    assert error(result, mixing) < 0.02
    np.testing.assert_allclose(
        result["sources"] @ result["mixing"].T + result["offset"], x, atol=0.02
    )


@pytest.mark.parametrize("refinement", ["shape", "floor", "cone"])
def test_each_refinement_improves_on_the_paper_and_keeps_its_bits(refinement):
    x, mixing, _ = exponential(5, samples=150000)
    path = save(x)
    result = fit(path, "--refine", refinement)
    assert result["refinement"] == refinement
    assert error(result, mixing) < error(fit(path, "--refine", "none"), mixing) / 2
    assert_same_bits(result, fit(path, "--refine", refinement, "--threads", 2, ranks=3))


def test_many_sources_keep_their_bits():
    path = simulate("-k", 26, "--samples", 500000)
    result = fit(path)
    assert score(path)["amari"] < 3e-5
    assert_same_bits(result, fit(path, ranks=3))


def test_no_cone_is_fitted_where_noise_surrounds_the_origin():
    for seed in range(5):
        options = ("--distribution", "sparse", "--noise", 0.1, "--condition", 10, "--seed", seed)
        assert fit(simulate("-k", 3, "--samples", 20000, *options))["refinement"] != "cone"


def test_strong_sensor_noise_points_to_the_noisy_method():
    assert "--method noisy" in " ".join(fit(simulate("--noise", 0.3))["notes"])
