"""The HTML report, as a parser and as a browser see it."""

import base64
import io
import os
import re
import shutil
import subprocess
from html.parser import HTMLParser
from pathlib import Path

import h5py
import numpy as np
import pytest
from PIL import Image
from support import exponential, fit, mix, refusal, run, save, shared, simulate

HOSTILE = "</script><b>"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.pictures, self.text = [], [], ""
        self.feed(html)
        self.headline = re.search('class="headline">(.*?)</p>', html)[1]

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        for name, value in attributes:
            assert "nan" not in value.lower() or name in ("src", "aria-label")
            if name in ("src", "href"):
                png = base64.b64decode(value.removeprefix("data:image/png;base64,"), validate=True)
                self.pictures.append(np.array(Image.open(io.BytesIO(png)).convert("RGB")))

    def handle_data(self, data):
        self.text += data


def report(**how):
    run("report", "result.h5", "-o", "report.html", "--force", **how)
    return Page(Path("report.html").read_text())


def test_maps_show_the_sources():
    data = simulate("-k", 3, "--samples", 10000, "--distribution", "pictures")
    result = fit(data, "--truth", data)
    page = report(ranks=2)
    assert page.headline.startswith("The fit converged. Nothing speaks against")
    assert "Against the truth" in page.text and "Eigenvalues" in page.text
    assert len(page.pictures) == page.tags.count("section") == 3
    for i, picture in enumerate(page.pictures):
        assert np.corrcoef(picture[..., 0].ravel(), result["sources"][..., i].ravel())[0, 1] > 0.99


def test_the_verdict_names_what_is_wrong():
    fit(exponential()[0], "--max-iterations", 2, status=3)
    assert "did NOT converge" in report().headline
    rng = np.random.default_rng(0)
    sources = np.c_[rng.laplace(size=(30000, 2)), 0.1 * rng.normal(size=(30000, 2))]
    fit(mix(sources)[0], "--method", "ica", "--restarts", 8)
    page = report()
    assert page.headline.endswith("is in doubt. Doubtful: sources 2, 3.")
    assert page.text.count("doubtful: gaussian, unstable") == 2
    fit("x.h5", "--refine", "none", status=None)
    assert "far below zero" in report().text
    fit("x.h5", "--no-sources")
    assert report().headline.endswith("Doubtful: sources 2, 3.")


@pytest.mark.parametrize("shape", [(20000,), (1, 20000), (4, 50, 100), (2, 10000)])
def test_any_shape_and_any_gaps(shape):
    x = exponential(2)[0]
    x[5000:15000] = np.nan
    fit(x.reshape(*shape, 2), "--channel-axis", len(shape))
    page = report()
    assert page.tags.count("section") == 2
    assert len(page.pictures) == (2 if min(shape) > 1 and len(shape) > 1 else 0)


@pytest.mark.parametrize("shape", [(10**11,), (300000, 300000)])
def test_a_result_of_terabytes_is_only_sampled(shape):
    fit(exponential(3)[0], "--no-sources")
    with h5py.File("result.h5", "r+") as file:
        file.create_dataset("sources", (*shape, 3), "f4", fillvalue=1)
    assert report(timeout=30).tags.count("section") == 3
    assert os.path.getsize("report.html") < 1e6


def test_bad_files_are_refused():
    assert "not a result" in refusal("report", save(np.eye(3)), "-o", "report.html", ranks=2)
    fit(exponential()[0])
    assert "also an input" in refusal("report", "result.h5", "-o", "result.h5", "--force")


def in_browser():
    """The page's DOM after loading, and a screenshot."""
    chromium = shutil.which("chromium") or pytest.skip("needs chromium")
    options = "--headless --no-sandbox --disable-gpu --disable-dev-shm-usage --window-size=1250,900"
    # No name resolves, so the page must be whole by itself, and the browser calls nobody.
    command = [
        chromium,
        *options.split(),
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--user-data-dir=profile",
    ]
    command += ["--dump-dom", "--screenshot=page.png", Path("report.html").resolve().as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    return Page(dom), np.array(Image.open("page.png").convert("L"))


def test_a_browser_shows_it_and_names_stay_text():
    with h5py.File(
        simulate("-k", 3, "--samples", 10000, "--distribution", "pictures"), "r+"
    ) as file:
        file.move("x", "/" + HOSTILE)
        file["<"].create_dataset("names", data=[HOSTILE, "\"'><img src=x>", "&amp;"])
    fit("mix.h5:/" + HOSTILE)
    written = report()
    assert written.text.count(HOSTILE) == 2 + 3  # the input twice, and a channel in each source
    shown, screenshot = in_browser()
    for page in (written, shown):
        assert "script" not in page.tags and "b" not in page.tags and len(page.pictures) == 3
        assert HOSTILE in page.text and "&amp;" in page.text
    assert (screenshot < 60).sum() > 5000  # the first map's dark parts


@pytest.mark.parametrize(
    ("name", "words"),
    [("samson/samson.h5", "mixture refinement allows"), ("eeg_eeglab/eeg_eeglab.h5", "FPz")],
)
def test_measured_data(name, words):
    fit(shared(name))
    assert words in report().text
