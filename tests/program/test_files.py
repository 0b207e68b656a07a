"""Inputs as users save them, the result file, and the smaller subcommands."""

import json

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
    run,
    save,
    score,
    simulate,
)


def small_integer_cube():
    sources = np.random.default_rng(0).geometric(0.3, size=(30, 50, 3)).clip(max=15) - 1
    return sources @ np.array([[3, 1, 1], [1, 3, 0], [0, 1, 3], [1, 1, 1]]).T


@pytest.mark.parametrize(
    "dtype", ["i1", "u1", ">i2", "u2", "i4", ">u4", "i8", "u8", "f2", ">f2", "f4", ">f8", "f16"]
)
def test_any_numeric_type(dtype):
    cube = small_integer_cube()
    assert_same_bits(fit(cube.astype(dtype)), fit(cube.astype("f8")))


@pytest.mark.parametrize("axis", [0, 1, 2])
@pytest.mark.parametrize("storage", [{}, {"chunks": (3, 4, 3), "compression": "gzip"}])
def test_any_channel_axis(axis, storage):
    cube = small_integer_cube()
    plain = fit(cube)
    path = save(np.moveaxis(cube, 2, axis).astype("i2"), **storage)
    assert_same_bits(fit(path, "--channel-axis", axis, ranks=3), plain)
    with h5py.File(path, "a") as file:
        file["x"].dims[axis].label = "band"
    assert_same_bits(fit(path), plain)


def test_result_describes_the_data():
    x, _, _ = exponential(3, channels=6, samples=6000)
    x = x + np.random.default_rng(0).normal(0.3, 0.01, x.shape)
    result = fit(x.reshape(60, 100, 6), "-k", 3, "--seed", 5, ranks=2)
    assert result["sources"].shape == (60, 100, 3)
    sources = result["sources"].reshape(-1, 3)
    np.testing.assert_allclose(sources, (x - result["offset"]) @ result["unmixing"].T, atol=2e-5)
    np.testing.assert_allclose(sources @ result["mixing"].T + result["offset"], x, atol=0.06)
    np.testing.assert_allclose(sources.astype(float).std(axis=0), 1, atol=1e-5)
    np.testing.assert_allclose(result["eigenvalues"], np.linalg.eigvalsh(np.cov(x.T, ddof=0))[::-1])
    assert (np.diff((result["mixing"] ** 2).sum(axis=0)) < 0).all()
    assert (result["format_version"], result["converged"], result["seed"]) == (1, 1, 5)
    assert (result["method"], list(result["inputs"])) == ("nonneg", ["x.h5:/x"])
    assert json.loads(result["options"])["sources"] == 3
    assert result["history/passes"][-1] <= result["passes"]


def test_ill_conditioned_float64_keeps_its_digits():
    path = simulate("-k", 5, "--condition", 1e5, "--precision", "double")
    x, result = load(path)["x"], fit(path)
    np.testing.assert_allclose(result["sources"], x @ result["unmixing"].T, atol=2e-5)
    assert min(score(path)["correlations"]) > 0.9999


def test_labels_are_copied_and_odd_names_stay_text():
    name = 'a "b" ü:c.h5'
    with h5py.File(name, "w") as file:
        file["scan/cube"] = small_integer_cube()
        file["scan/names"] = ["</b>", "b", "c", "d"]
        file["axes/nm"] = [400.0, 500, 600, 700]
        file["axes/y"] = np.arange(30.0)
        file["scan/cube"].dims[2].attach_scale(file["axes/nm"])
        file["scan/cube"].dims[0].attach_scale(file["axes/y"])
    done = run("fit", f"{name}:/scan/cube", "-o", "o'ut: \".h5", "--json", ranks=2)
    assert json.loads(done.stdout)["output"] == "o'ut: \".h5"
    with h5py.File("o'ut: \".h5") as file:
        assert file["names"][0] == b"</b>"
        assert list(file["mixing"].dims[0][0]) == [400, 500, 600, 700]
        assert len(file["sources"].dims[0][0]) == 30


@pytest.mark.parametrize("ranks", [0, 3])
def test_apply(ranks):
    x, _, _ = exponential(3, channels=5)
    result = fit(x[:10000])
    x[15000, 1] = np.nan
    run("apply", "result.h5", save(x), "-o", "out.h5", ranks=ranks)
    wanted = (x - result["offset"]) @ result["unmixing"].T
    np.testing.assert_allclose(load("out.h5")["sources"], wanted, atol=2e-5)


def test_simulate():
    names = "exponential,uniform,gamma,half-normal,sparse,laplace,mixture,binary,gaussian,pictures"
    options = ("-k", 10, "--channels", 12, "--samples", 90000, "--distribution", names)
    options += ("--noise", 0.1, "--condition", 7)
    made = load(simulate(*options))
    assert_same_bits(made, load(simulate(*options, ranks=3)), ["x", "truth/sources"])
    sources, mixing = made["truth/sources"].astype(float), made["truth/mixing"]
    np.testing.assert_allclose(sources.std(axis=(0, 1)), 1, atol=0.04)
    assert sources[..., :5].min() >= 0
    assert np.linalg.cond(mixing) == pytest.approx(7)
    assert (made["x"] - sources @ mixing.T).std() == pytest.approx(0.1, rel=0.01)


@pytest.mark.parametrize("optimizer", ["gradient", "pca"])
def test_score_and_history_follow_the_papers_equations(optimizer):
    path = simulate("--samples", 4000, "--distribution", "uniform,gamma", "--precision", "double")
    options = ("--optimizer", optimizer, "--init", "identity", "--max-iterations", 300)
    result = fit(path, *options, "--truth", path, "--precision", "double", status=3)
    made, figures = load(path), score(path)
    x, mixing = made["x"], made["truth/mixing"] * made["truth/sources"].std(axis=0)
    values, vectors = np.linalg.eigh(np.cov(x.T, ddof=0))
    v = vectors / np.sqrt(values) @ vectors.T
    np.testing.assert_allclose(result["whitening"], v, atol=1e-10)
    w, z = result["unmixing"] @ np.linalg.inv(v), x @ v

    def error(p):
        return ((np.eye(4) - p.T @ p) ** 2).mean()

    wanted = {
        "e_mse": ((z - np.maximum(z @ w.T, 0) @ w) ** 2).mean(),
        "e_orth": error(w @ v @ mixing),
        "e_perm": error(abs(w @ v @ mixing)),
        "e_white": error(v @ mixing),
        "amari": amari(w @ v @ mixing),
    }
    for name, value in wanted.items():
        assert figures[name] == pytest.approx(value, rel=1e-7), name
        assert len(result[f"history/{name}"]) == 301
        if optimizer == "gradient":  # the result of pca is rescaled to unit variance
            assert result[f"history/{name}"][-1] == pytest.approx(value, rel=1e-7), name
    np.testing.assert_allclose(
        figures["correlations"], correlations(result["sources"], made["truth/sources"])
    )


def test_info_and_help():
    path = simulate("--samples", 3000)
    about = json.loads(run("info", path, "--json").stdout)
    assert (about["input"], about["channels"], about["samples"]) == ("mix.h5:/x", 4, 3000)
    assert "sources" not in fit(path, "--no-sources")
    assert "converged" in run("info", "result.h5", ranks=2).stdout
    assert run("fit", "--help", ranks=2).stdout.count("--max-iterations") == 1
    assert run("fit", path, "-o", "quiet.h5", "--quiet").stderr == ""
