"""Results and checkpoints of released formats, frozen in tests/formats."""

import json
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from support import ROOT, amari, fit, load, refusal, run

FROZEN = ROOT / "tests/formats"
MIX = FROZEN / "mix.h5"
SLOW = ["-k", 2, "--optimizer", "gradient", "--step", 0.002, "--init", "identity"]


@pytest.mark.parametrize("name", ["nonneg-1.h5", "noisy-1.h5"])
def test_a_result_opens_whole(name):
    path = FROZEN / name
    stored = load(path)
    info = json.loads(run("info", path, "--json").stdout)
    assert (info["format_version"], info["sources"], info["method"]) == (1, 2, stored["method"])
    variances = ["--posterior-variance"] * ("source_variance" in stored)
    run("apply", path, MIX, "-o", "out.h5", *variances, ranks=2)
    for part in {"sources", "source_variance"} & set(stored):
        np.testing.assert_allclose(load("out.h5")[part], stored[part], atol=1e-3)
    run("rebuild", path, MIX, "--keep", "0-1", "-o", "again.h5")
    model = stored["sources"] @ stored["mixing"].T + stored["offset"]
    np.testing.assert_allclose(load("again.h5")["x"], model, atol=1e-3)
    run("report", path, "-o", "report.html")
    assert ("stability 0." in Path("report.html").read_text()) == ("stability" in stored)


def test_a_checkpoint_resumes():
    shutil.copy(FROZEN / "checkpoint-1.h5", "result.h5.ckpt")
    saved = load("result.h5.ckpt")
    assert saved["checkpoint_version"] == 1
    assert json.loads(run("info", "result.h5.ckpt", "--json").stdout)["--step"] == "0.002"
    assert "--seed was 0" in refusal("fit", MIX, "-o", "result.h5", *SLOW, "--seed", 1)
    resumed = fit(MIX, *SLOW, ranks=2, status=None)
    whole = fit(MIX, *SLOW, status=None)
    assert resumed["seconds"] > saved["seconds"]
    assert resumed["history/objective"][0] < 0.9 * whole["history/objective"][0]
    assert amari(resumed["unmixing"] @ whole["mixing"]) < 0.01


def test_a_checkpoint_with_matrices_and_ranges_among_its_options_resumes():
    shutil.copy(FROZEN / "checkpoint-noisy-1.h5", "result.h5.ckpt")
    options = "-k 2 --method noisy --prior laplace,mixture --fill-value -5 --channels 0-1,2- "
    options += "--optimizer em --tolerance 0 --max-iterations 3000 --noise-variance"
    arguments = ["fit", MIX, "-o", "result.h5", "--init", FROZEN / "nonneg-1.h5", *options.split()]
    assert "--noise-variance was" in refusal(*arguments, 0.01)
    assert "from its estimate" in run(*arguments, 0.0025, status=None).stderr
    assert load("result.h5")["noise_variance"] == pytest.approx(0.0025)


@pytest.mark.parametrize(
    ("name", "attribute", "arguments"),
    [
        ("nonneg-1.h5", "format_version", ["report", "later.h5", "-o", "report.html"]),
        (
            "checkpoint-1.h5",
            "checkpoint_version",
            ["fit", MIX, "-o", "r.h5", "--checkpoint", "later.h5"],
        ),
    ],
)
def test_a_later_format_is_refused(name, attribute, arguments):
    with h5py.File(shutil.copy(FROZEN / name, "later.h5"), "r+") as file:
        file.attrs[attribute] = 2
    assert "use a newer orthant" in refusal(*arguments)
