"""The default method with known spectra, a known dark level, or a non-negative mixing."""

from pathlib import Path

import numpy as np
import pytest
from support import assert_same_bits, fit, load, refusal, run, save, shared
from test_abundances import least_squares, with_known
from test_mixtures import bumps, mean_angle, patches, reflectances, scene


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


def dyes(rng, dark):
    """Counts, the dyes' spectra with peaks of 1, and their amounts."""
    channels, k = rng.integers(10, 33), rng.integers(3, 5)
    spectra = bumps(channels, np.linspace(0.15, 0.75, k) * channels, channels / 9)
    amounts = 200 * patches(rng, rng.integers(50, 90), k, 2).clip(0) ** 2
    x = rng.poisson(amounts @ spectra.T) + dark + rng.normal(0, 2, (*amounts.shape[:2], channels))
    return x.astype("f4"), spectra, amounts


@pytest.mark.parametrize("is_flat", [True, False])
def test_known_dyes_on_a_known_dark_level(rng, is_flat):
    x, spectra, _ = dyes(rng, 0)
    dark = np.full(len(spectra), 500.0) if is_flat else rng.uniform(100, 900, len(spectra))
    np.save("dark.npy", dark)
    x = (x + dark).astype("f4")
    options = ("--offset", 500 if is_flat else "dark.npy", "--abundances", "nonnegative")
    result = with_known(x, spectra, *options)
    corrected = (x - dark).reshape(-1, len(dark))
    wanted = least_squares(corrected, spectra, "nonnegative")
    np.testing.assert_allclose(result["abundances"].reshape(wanted.shape), wanted, 1e-5, 1e-4)
    plain = corrected @ np.linalg.pinv(spectra).T
    np.testing.assert_allclose(result["sources"].reshape(wanted.shape), plain, atol=2e-2)
    np.testing.assert_array_equal(result["mixing"], spectra)
    np.testing.assert_array_equal(result["offset"], dark)
    assert (result["refinement"], result["iterations"], len(result["doubts"])) == ("known", 0, 0)
    run("apply", "result.h5", "x.h5", "-o", "applied.h5")
    np.testing.assert_allclose(load("applied.h5")["sources"], result["sources"], atol=2e-2)


@pytest.mark.parametrize("dark", [0, 100, 1000])
def test_a_dark_level_under_known_dyes_is_learned_and_reported(rng, dark):
    result = with_known(*dyes(rng, dark)[:2])
    np.testing.assert_allclose(result["offset"], dark, atol=1 if dark else 0)
    assert result.get("dark_level", 0) == pytest.approx(dark, abs=1)
    assert ("dark level" in " ".join(result["notes"])) == (dark > 0)


@pytest.mark.parametrize(("channels", "dark"), [(3, 100), (4, 2000), (12, 8), (12, -10)])
def test_a_few_blank_samples_show_a_dark_level(rng, channels, dark):
    spectra = bumps(channels, np.linspace(0.1, 0.9, 3) * (channels - 1), channels / 6)
    amounts = rng.exponential(100, (5000, 3)) * (rng.random((5000, 3)) < rng.uniform(0.3, 0.55))
    x = rng.poisson(amounts @ spectra.T) + rng.normal(dark, 2, (5000, channels))
    np.testing.assert_allclose(with_known(x, spectra)["offset"], dark, atol=0.5)


def test_independent_dyes_are_measured_from_a_learned_dark_level(rng):
    amounts = rng.exponential(100, (8000, 3)) * (rng.random((8000, 3)) < 0.6)
    x = rng.poisson(amounts @ bumps(12, [2, 5, 9], 2).T) + 500
    result = fit(x, "-k", 3, "--abundances", "nonnegative")
    assert result["dark_level"] == pytest.approx(500, abs=1)
    assert result["abundances"][~amounts.any(1)].max() < 0.01


def test_a_dark_level_under_few_long_spectra():
    sugars = load(shared("carbs_raman/carbs_raman.h5"))
    result = with_known(sugars["x"].T, sugars["truth/sources"], "--abundances", "fractions")
    assert result["dark_level"] == pytest.approx(0.96, abs=0.02)
    np.testing.assert_allclose(result["abundances"], sugars["truth/mixing"], atol=0.01)


def test_a_grey_material_among_fractions_is_no_dark_level(rng):
    spectra = np.c_[reflectances(rng, 30, 2), np.full(30, 0.1)]
    x = rng.dirichlet([0.2] * 3, 5000) @ spectra.T + rng.normal(0, 0.003, (5000, 30))
    result = fit(x, "-k", 3)
    assert not result["offset"].any()
    assert mean_angle(result["mixing"], spectra) < 2


def test_a_known_material_is_no_dark_level(rng):
    spectra = np.c_[reflectances(rng, 30, 2), np.full(30, 0.1)]
    shares = rng.dirichlet([0.3] * 3, 5000)
    shares[:3000] = [0, 0, 1]
    assert not with_known(shares @ spectra.T + rng.normal(0, 0.003, (5000, 30)), spectra)[
        "offset"
    ].any()


def test_fewer_samples_than_spectra(rng):
    spectra, amounts = reflectances(rng, 50, 5), rng.random((2, 5))
    result = with_known(amounts @ spectra.T, spectra, "--abundances", "nonnegative")
    np.testing.assert_allclose(result["abundances"], amounts, atol=1e-5)
    np.testing.assert_allclose(result["sources"], amounts, atol=1e-4)


def test_a_missing_spectrum_is_a_doubt(rng):
    x, spectra, _ = dyes(rng, 0)
    assert "missing" in " ".join(with_known(x, spectra[:, 1:])["doubts"])


def test_the_targets_of_a_scene_have_their_area():
    library = shared("unmixing/hysu_library.txt")
    for kind in ("nonnegative", "fractions"):
        options = ("--fixed-columns", library, "--abundances", kind)
        result = fit(shared("unmixing/hysu_large.h5"), *options)
        assert len(result["source_names"]) == 6
        assert result["source_names"][4] == b"Green Fabric"
        assert "repeats" in " ".join(result["notes"])
        assert len(result["doubts"]) == 0
        np.testing.assert_allclose(0.7**2 * result["abundances"].sum((0, 1))[:5], 9, rtol=0.15)


@pytest.mark.parametrize(
    ("header", "layout", "separator"),
    [
        ("Alexa 488\tAlexa 555\tAlexa Fluor 647", "abc", "\t"),
        ("Wavelength,{}\nnm,a.u.,a.u.,a.u.", "wabc", ","),
        ("Channel,{}", "nabc", ","),
        (",wavelength,{}", "nwabc", ","),
        ("{},Wavelength (nm)", "abcw", ","),
        ("Wavelength,Alexa 488,Wavelength,Alexa 555,Wavelength,Alexa Fluor 647", "wawbwc", ","),
    ],
)
def test_only_spectra_are_taken_from_a_table(header, layout, separator):
    names, spectra = ["Alexa 488", "Alexa 555", "Alexa Fluor 647"], bumps(8, [1, 4, 6], 1.5)
    columns = dict(
        zip("abcnw", [*spectra.T, np.arange(1, 9), np.arange(500, 660, 20)], strict=True)
    )
    table = np.column_stack([columns[letter] for letter in layout])
    header = header.format(",".join(names))
    np.savetxt("dyes.txt", table, delimiter=separator, header=header, comments="")
    x = np.random.default_rng(0).random((100, 3)) @ spectra.T
    result = fit(x, "--fixed-columns", "dyes.txt")
    assert [name.decode() for name in result["source_names"]] == names
    np.testing.assert_array_equal(result["endmembers"], spectra)


def test_labels_that_match_no_channel():
    x = np.random.default_rng(0).random((100, 3))
    np.savetxt("x.csv", x, delimiter=",", header="FITC,PE,APC", comments="")
    Path("dyes.csv").write_text("dye,Ch1,Ch2,Ch3\na,1,0.1,0\nb,0.4,1,0.1\nc,0,0.5,1\n")
    assert "square" in refusal("fit", "x.csv", "--fixed-columns", "dyes.csv", "-o", "r.h5")
    Path("dyes.csv").write_text("channel,a,b\nPE-A,1,0.1\nFITC-A,0.4,1\nAPC-A,0,0.5\n")
    assert '"PE-A" to "FITC"' in " ".join(fit("x.csv", "--fixed-columns", "dyes.csv")["notes"])


@pytest.mark.parametrize("channels", [60, 1500])
def test_some_known_spectra(rng, channels):
    k = rng.integers(3, 7)
    x, spectra = scene(rng, 60, k, channels)
    count = rng.integers(1, k)
    known = spectra[:, :count] * rng.uniform(0.1, 10, count)
    result = with_known(x, known, "-k", k, "--abundances", "nonnegative")
    for name in ("mixing", "endmembers"):
        np.testing.assert_array_equal(result[name][:, :count], known)
    assert mean_angle(result["mixing"][:, count:], spectra[:, count:]) < 1.5
    np.testing.assert_allclose(result["unmixing"] @ result["mixing"], np.eye(k), atol=1e-5)
    np.testing.assert_allclose(x @ result["unmixing"].T, result["sources"], atol=2e-3)


def test_an_unknown_glow_beside_known_dyes_that_are_never_pure(rng):
    x, spectra, amounts = dyes(rng, 300)
    glow = bumps(len(spectra), [0.4 * len(spectra)], len(spectra) / 3)
    x = x + rng.poisson(40 * np.exp(patches(rng, len(x), 1, 6) / 2) @ glow.T)
    result = with_known(x, spectra, "-k", len(spectra.T) + 1, "--offset", 300)
    assert mean_angle(result["mixing"][:, -1:], glow) < 4
    errors = result["sources"][..., :-1] - amounts
    assert np.sqrt(np.mean(errors**2)) < 0.15 * amounts.std()


def test_a_known_spectrum_may_be_absent(rng):
    x, spectra = scene(rng, 60, 3, 50)
    result = with_known(x, np.c_[reflectances(rng, 50, 1), spectra[:, 0]], "-k", 4)
    assert mean_angle(result["mixing"][:, 2:], spectra[:, 1:]) < 1.5
    assert abs(result["sources"][..., 0].mean()) < 0.02


@pytest.mark.parametrize("options", [[], ["--method", "noisy", "--prior", "exponential"]])
def test_a_known_dark_level_gives_the_fit_of_the_corrected_data(options):
    rng = np.random.default_rng(0)
    x, spectra, _ = dyes(rng, 0)
    x, dark = x.round().astype("f8"), rng.integers(100, 900, len(spectra))
    np.save("dark.npy", dark)
    options = ["-k", len(spectra.T), *options]
    corrected = fit(x, "--offset", 0, *options, status=None)
    result = fit(x + dark, "--offset", "dark.npy", *options, status=None, ranks=3)
    assert_same_bits(corrected, result, ("mixing", "sources", "endmembers"))
    np.testing.assert_allclose(result["offset"], corrected["offset"] + dark)
    run("apply", "result.h5", "x.h5", "-o", "applied.h5")
    np.testing.assert_allclose(load("applied.h5")["sources"], result["sources"], atol=1e-3)


def test_independent_sources_are_measured_from_a_known_dark_level(rng):
    sources, mixing = rng.exponential(size=(20_000, 3)) + 2, rng.random((8, 3))
    x = sources @ mixing.T + rng.normal(50, 0.001, (20_000, 8))
    result = fit(x, "-k", 3, "--offset", 50)
    assert result["refinement"] in ("shape", "floor")
    np.testing.assert_array_equal(result["offset"], 50)
    np.testing.assert_allclose(result["sources"].mean(0), 3, atol=0.1)
    np.testing.assert_allclose((x - 50) @ result["unmixing"].T, result["sources"], atol=1e-3)


@pytest.mark.parametrize("seed", [0, 1, 200])
def test_a_positive_mixing(seed):
    rng = np.random.default_rng(seed)
    mixing = rng.random((12, 3)) * (rng.random((12, 3)) < 0.6)
    sources, noise = rng.exponential(size=(20_000, 3)), rng.normal(0, 0.02, (20_000, 12))
    x = sources @ mixing.T + noise
    result = fit(x, "-k", 3, "--positive-mixing")
    assert result["mixing"].min() >= 0
    assert mean_angle(result["mixing"], mixing) < 0.3
    np.testing.assert_allclose(result["unmixing"] @ result["mixing"], np.eye(3), atol=1e-6)
    wanted = (x - result["offset"]) @ result["unmixing"].T
    np.testing.assert_allclose(result["sources"], wanted, atol=1e-4)
    signed = fit(sources @ (mixing - 0.2).T + noise, "-k", 3, "--positive-mixing", status=None)
    assert signed["refinement"] == "mixture"
    assert signed["mixing"].min() >= 0


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["-k", 2], "raise -k"),
        (["--refine", "floor"], "drop --refine"),
        (["--restarts", 2], "no search"),
        (["--offset", "spectra.npy"], "takes one"),
        (["--offset", "nan"], "finite"),
        (["--method", "ica"], "needs --method"),
    ],
)
def test_what_cannot_go_with_known_spectra(options, words):
    x, spectra = scene(np.random.default_rng(0), 20, 3, 10)
    np.save("spectra.npy", spectra)
    arguments = ("fit", save(x), "--fixed-columns", "spectra.npy", "-o", "r.h5")
    assert words in refusal(*arguments, *options)
