"""The one list of doubts, as fit prints it, the result stores it and the report shows it."""

import html
import json
from pathlib import Path

import h5py
import numpy as np
import pytest
from support import ROOT, exponential, fit, load, mix, noisy_mixture, refusal, run, save, shared


def doubts(result):
    return list(result["doubts"])


def page(path="result.h5"):
    run("report", path, "-o", "report.html", "--force")
    return Path("report.html").read_text()


def two_gaussians(samples=30000):
    rng = np.random.default_rng(0)
    return mix(np.c_[rng.laplace(size=(samples, 2)), 0.1 * rng.normal(size=(samples, 2))])[0]


def test_a_sound_fit_says_so():
    done = run("fit", save(exponential()[0]), "-o", "result.h5", "--json")
    assert "nothing speaks against" in done.stderr and "doubt:" not in done.stderr
    assert doubts(load("result.h5")) == json.loads(done.stdout)["doubts"] == []


def test_all_tell_the_same_doubts():
    arguments = ["--method", "ica", "--json", "--quiet", "--no-sources"]
    done = run("fit", save(two_gaussians()), "-o", "result.h5", *arguments)
    result = load("result.h5")
    (doubt,) = doubts(result)
    assert "sources 2, 3 look Gaussian" in doubt
    assert list(result["doubted_sources/gaussian"]) == [0, 0, 1, 1]
    assert done.stderr == f"doubt: {doubt}\n"
    assert json.loads(done.stdout)["doubts"] == [doubt]
    assert json.loads(run("info", "result.h5", "--json").stdout)["doubts"] == [doubt]
    assert page().count(doubt) == 2  # at the top, and in the paragraph for a methods section


def test_doubts_spell_options_as_the_command_line_does():
    result = fit(exponential()[0], "--max-iterations", 2, status=3)
    assert "raise --max-iterations" in doubts(result)[0]


def test_only_fitted_samples_count():
    x = exponential(3)[0]
    x[100:103, 0] += 1e4
    assert "handful of samples" in doubts(fit(x, "--refine", "none", status=None))[-1]
    mask = np.ones(len(x))
    mask[100:103] = 0
    assert doubts(fit(x, "--refine", "none", "--fit-mask", save(mask, "mask.h5"))) == []
    assert "Nothing speaks against" in page()


def test_the_verdict_has_the_same_bits_everywhere():
    x = two_gaussians(250000)
    one = fit(x, "--method", "ica", "--threads", 1)
    other = fit(x, "--method", "ica", "--memory", "2M", ranks=3)
    assert doubts(one) == doubts(other) != []
    assert one["largest_correlation"] == other["largest_correlation"]


def test_the_papers_solution_is_doubted_on_fractions():
    rng = np.random.default_rng(0)
    columns = np.exp(-0.5 * ((np.arange(24)[:, None] - [5, 12, 18]) / 4) ** 2)
    x = rng.dirichlet([0.3] * 3, 5000) @ columns.T + rng.normal(0, 0.005, (5000, 24))
    assert "data is non-negative, yet" in doubts(fit(x, "-k", 3, "--refine", "none"))[0]
    assert doubts(fit(x, "-k", 3, "--refine", "cone")) == []


@pytest.mark.parametrize("noise", [0.1, 0.6])
@pytest.mark.parametrize("gaps", [False, True])
def test_noise_is_no_doubt_for_the_noisy_method(noise, gaps):
    x = noisy_mixture("exponential", 3, 8, 10000, noise)[0]
    if gaps:
        x[np.random.default_rng(0).random(x.shape) < 0.1] = np.nan
    assert doubts(fit(x, "--method", "noisy", "-k", 3, "--prior", "exponential")) == []


def test_a_source_that_is_left_out_shows_in_the_residual():
    x = exponential(4, 12)[0] + np.random.default_rng(0).normal(0, 0.01, (20000, 12))
    assert "4 dimensions stand clear" in " ".join(doubts(fit(x, "-k", 2, "--method", "ica")))


@pytest.mark.parametrize("method", ["nonneg", "ica"])
@pytest.mark.parametrize("name", ["eeg_eeglab", "cocktail", "foetal_ecg"])
def test_recordings_carry_no_doubt(name, method):
    assert doubts(fit(shared(f"{name}/{name}.h5"), "--method", method)) == []


def test_a_result_from_before_the_verdict_is_unchecked():
    assert "The result is unchecked" in page(ROOT / "tests/formats/nonneg-1.h5")


def test_stored_ambiguity_and_doubts_are_shown_as_text():
    fit(exponential(2)[0])
    with h5py.File("result.h5", "r+") as file:
        file.pop("ambiguity", None)
        file["ambiguity"] = [3.5, 21.5]
        file["doubted_sources/<i>"] = [0, 1]
        file.attrs["doubts"] = ['<b>"bold"']
    assert json.loads(run("info", "result.h5", "--json").stdout)["doubts"] == ['<b>"bold"']
    text = page()
    assert "ambiguity 21.5" in text and "<b>" not in text and "<i>" not in text
    assert '<b>"bold"' in html.unescape(text) and "doubtful: <i>" in html.unescape(text)
    with h5py.File("result.h5", "r+") as file:
        file["doubted_sources/gaussian"] = [0, 0, 1]
    assert "doubted_sources/gaussian" in refusal("report", "result.h5", "-o", "other.html")
