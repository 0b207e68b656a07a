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
from support import ROOT, exponential, fit, load, mix, refusal, run, save, shared, simulate

HOSTILE = "</script><b>"
STOPS = "440154 472d7b 3b528b 2c728e 21918c 28ae80 5ec962 addc30 fde725"
VIRIDIS = np.array(list(bytes.fromhex(STOPS))).reshape(-1, 3)
COLOURS = np.array([[0, 114, 178], [230, 159, 0], [0, 158, 115]])
MISSING = (180, 180, 180)


class Page(HTMLParser):
    """A page, or a part of one."""

    def __init__(self, html):
        super().__init__()
        self.html, self.tags, self.pictures, self.text = html, [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        for name, value in attributes:
            assert not re.search("nan|inf", value) or name in ("src", "aria-label", "alt")
            assert name != "href" or value.startswith("#")
            if name == "src":
                png = base64.b64decode(value.removeprefix("data:image/png;base64,"), validate=True)
                self.pictures.append(np.array(Image.open(io.BytesIO(png)).convert("RGB")))

    def handle_data(self, data):
        self.text += data

    def __getitem__(self, part):
        return Page(self.html.split(f'<h2 id="{part}">')[1].split("<h2")[0])

    @property
    def parts(self):
        return re.findall('<h2 id="(.*?)">', self.html)

    @property
    def headline(self):
        return Page(re.search('class="headline">(.*?)</p>', self.html)[1]).text

    def maps(self):
        """The values that a reader takes from each map by its scale, and that scale's ends."""
        ends = re.findall('class="ends"><span>(.*?)</span> <span>(.*?)</span>', self.html)
        shares = np.linspace(0, 1, 255)
        ramp = np.transpose([np.interp(shares, np.linspace(0, 1, 9), part) for part in VIRIDIS.T])
        for picture, (low, high) in zip(self.pictures, np.array(ends, float), strict=True):
            share = shares[np.linalg.norm(picture[..., None, :] - ramp, axis=-1).argmin(axis=-1)]
            values = np.where((picture == MISSING).all(axis=-1), np.nan, low + share * (high - low))
            yield values, low, high

    def curves(self):
        """Each line's colour, and its points with y upwards."""
        return [
            (colour, np.array(re.findall(r"[ML]([-\d.]+) ([-\d.]+)", path), float) * [1, -1])
            for colour, path in re.findall(r'<path class="line (\w+)[^"]*" d="(.*?)"', self.html)
        ]


def report(path="result.h5", **how):
    run("report", path, "-o", "report.html", "--force", **how)
    return Page(Path("report.html").read_text())


def assert_maps_show(part, truths):
    for (seen, low, high), truth in zip(part.maps(), truths, strict=True):
        np.testing.assert_allclose(seen, truth.clip(low, high), atol=0.01 * (high - low))
        assert np.mean(truth > 1.01 * high) < 0.02 and low <= max(np.nanquantile(truth, 0.02), 0)


def assert_proportional(seen, truth):
    assert np.corrcoef(np.ravel(seen), np.ravel(truth))[0, 1] > 0.9999


def assert_stacked(part, amounts):
    bars = np.array(re.findall(r"M[\d.]+ ([\d.]+)V([\d.]+)H", part.html), float)
    bases, tops = bars.T.reshape(2, *amounts.T.shape)
    np.testing.assert_array_equal(bases[1:], tops[:-1])
    assert_proportional(bases - tops, amounts.T)


def by_source(*arrays):
    return [layer for array in arrays for layer in np.moveaxis(array, -1, 0)]


SPECTRA = np.exp(-0.5 * ((np.arange(48)[:, None] - [10, 24, 36]) / 6) ** 2) * [900, 600, 700]


def scene(*shape, seed=0):
    rng = np.random.default_rng(seed)
    return rng.dirichlet([0.3] * 3, shape) @ SPECTRA.T + rng.normal(0, 2, (*shape, 48))


def test_maps_show_the_sources():
    data = simulate("-k", 3, "--samples", 10000, "--distribution", "pictures")
    result = fit(data, "--truth", data)
    page = report(ranks=2)
    assert page.headline.startswith("The fit converged. Nothing speaks against")
    assert "Against the truth" in page.text and "Eigenvalues" in page["checks"].text
    assert "pectrum" not in page["checks"].text
    for part in ("overview", "sources"):
        assert_maps_show(page[part], by_source(result["sources"]))


def test_a_scene_with_abundances():
    mask = np.ones((30, 40))
    mask[:5, :8] = 0
    options = ("--abundances", "fractions", "--offset", 100, "--mask", save(mask, "mask.h5"))
    result = fit(scene(30, 40) + 100, "-k", 3, *options)
    page = report()
    assert (
        " ".join(page.parts) == "overview composite spectra residual offset sources checks methods"
    )
    assert_maps_show(page["overview"], by_source(result["abundances"]))
    assert_maps_show(page["residual"], [result["residual"]])
    assert f"{100 * result['lack_of_fit']:.3g}%" in page["residual"].text
    blend = np.where(mask[..., None], result["abundances"] @ COLOURS, MISSING)
    np.testing.assert_allclose(page["composite"].pictures[0], blend, atol=1)
    colours, points = zip(*page["spectra"].curves(), strict=True)
    assert colours == ("s0", "s1", "s2")
    assert_proportional(np.array(points)[..., 1], result["endmembers"].T)
    (_, mean), (_, offset) = page["offset"].curves()
    assert_proportional([mean[:, 1], offset[:, 1]], [result["mean"], result["offset"]])
    methods = page["methods"].text
    for words in (
        "1,200 samples in 48 channels were separated into 3 sources",
        f"with Orthant {result['version']}",
        "left out 40 masked samples",
        "known dark level",
        "physical mixture",
        "sum to one",
        "Heinz",
        "raised no doubt",
    ):
        assert words in methods
    paragraph, *references = re.findall("<p>(.*?)</p>", page["methods"].html)
    assert sorted(set(re.findall(r"\[\d\]", paragraph))) == [line[:3] for line in references]


@pytest.mark.parametrize(
    ("options", "said", "unsaid"),
    [
        ("", "chose this model|Oja|taken from the eigenvalues", "Lawson|weighted"),
        ("--refine none -k 0.999", "least negative|99.9% of the variance", "chose this model"),
        ("--method ica --standardize -k 3", "Infomax|unit variance|was given", "Oja"),
        ("--method ica --optimizer fastica --restarts 2", "Hyvärinen|2 restarts", "Infomax"),
        ("--method noisy -k 2-3 --prior exponential", "Petersen|exponential|Bayesian", "Oja"),
        ("--keep-outliers --max-iterations 2", "No sample was screened|--max-iter", "no doubt"),
    ],
)
def test_the_methods_paragraph_tells_what_was_done(options, said, unsaid):
    fit(exponential(3, samples=3000)[0], *options.split(), status=None)
    text = report()["methods"].text
    assert all(words in text for words in said.split("|")), text
    assert not re.search(unsaid + "|@", text)


def test_known_spectra_keep_their_names():
    np.savetxt("known.csv", SPECTRA, delimiter=",", header="DAPI,<b>GFP,@oja", comments="")
    fit(scene(20, 20), "--fixed-columns", "known.csv", "--abundances", "nonnegative")
    page = report()
    assert page.headline.startswith("All spectra were known.")
    for part in ("overview", "composite", "spectra", "sources"):
        assert "1: <b>GFP" in page[part].text
    assert "all sources (DAPI, <b>GFP and @oja)" in page["methods"].text
    assert not re.search("converged in|--restarts|sources' variance|Oja", page.text)


@pytest.mark.parametrize("shapes", [[(20, 30)] * 3, [(20, 30), (25, 10)], [(3, 10, 20)] * 2])
def test_every_input_is_shown(shapes):
    paths = [save(scene(*shape, seed=i), f"in{i}.h5") for i, shape in enumerate(shapes)]
    result = fit(*paths, "-k", 3, "--abundances", "nonnegative")
    page = report()

    def of_each(name):
        if f"{name}_0" in result:
            return [result[f"{name}_{i}"] for i in range(len(paths))]
        return [x[1] if len(shapes[0]) == 3 else x for x in np.split(result[name], len(paths))]

    assert_maps_show(page["overview"], by_source(*of_each("abundances")))
    assert_maps_show(page["residual"], of_each("residual"))
    assert len(page["composite"].pictures) == len(paths)
    assert all(path in page["overview"].text for path in paths)


def test_sources_that_are_everywhere_still_differ_in_the_composite():
    amounts = np.random.default_rng(0).uniform(0.7, 1, (20, 20, 3))
    amounts[0] = 0
    amounts[5, 5:8] = 0.7 + 0.3 * np.eye(3)
    np.save("known.npy", SPECTRA)
    fit(amounts @ SPECTRA.T, "--fixed-columns", "known.npy", "--abundances", "nonnegative")
    part = report()["composite"]
    np.testing.assert_allclose(part.pictures[0][5, 5:8], COLOURS, atol=2)
    assert "lower quartile" in part.text


def test_what_is_cut_is_said():
    paths = [save(scene(4, 4, seed=i), f"in{i}.h5") for i in range(103)]
    fit(*paths, "-k", 3, "--channel-axis", 2)
    page = report()["overview"]
    assert "first 100 of 103 inputs" in page.text and len(page.pictures) == 300


def test_a_few_mixtures_are_stacked_bars():
    np.save("known.npy", SPECTRA)
    paths = [save(x[None], f"tube{i}.h5") for i, x in enumerate(scene(9))]
    options = ("--channel-axis", 1, "--fixed-columns", "known.npy", "--abundances", "fractions")
    result = fit(*paths, *options)
    part = report()["composite"]
    assert_stacked(part, result["abundances"])
    assert "tube8" in part.text


def test_signed_sources_are_traces_without_clutter():
    result = fit(mix(np.random.default_rng(0).laplace(size=(700, 3)))[0] + 5, "--method", "ica")
    page = report()
    assert page.parts == ["overview", "sources", "checks", "methods"]
    for (_, points), source in zip(page["overview"].curves(), result["sources"].T, strict=True):
        assert_proportional(points[:, 1], source)


def with_axes(x, *axes):
    """A file whose dataset has dimension scales: a name, a unit and positions, or None."""
    with h5py.File(save(x), "r+") as file:
        for dimension, axis in zip(file["x"].dims, axes, strict=True):
            if axis:
                name, unit, file[name] = axis
                file[name].attrs["units"] = unit
                file[name].make_scale(name)
                dimension.attach_scale(file[name])
    return "x.h5"


def test_wavelengths_and_pixel_sizes_are_used():
    bands = 400.0 + 5 * np.r_[0:30, 50:68]
    axes = ("row", "um", 0.5 * np.arange(30)), ("column", "um", 0.25 * np.arange(40))
    fit(with_axes(scene(30, 40), *axes, ("wavelength", "nm", bands)), "-k", 3)
    page = report()
    html = page["composite"].html
    assert "aspect-ratio:0.6667" in html and 'style="width:20.00%">2 um<' in html
    assert "wavelength (nm)" in page["spectra"].text and "400 to 735 nm" in page["methods"].text
    (_, before), (_, after) = page["spectra"].curves()[:2]  # no line crosses the missing bands
    assert_proportional(np.r_[before[:, 0], after[:, 0]], bands)


def test_sources_along_a_wavenumber_are_the_spectra():
    shifts = 1800 - 10.0 * np.arange(48)
    result = fit(with_axes(scene(12).T, ("wavenumber", "cm-1", shifts), None), "-k", 3)
    page = report()
    part = page["composite"]
    assert part.text.startswith("Spectra") and "wavenumber (cm-1)" in part.text
    points = np.array([points for _, points in part.curves()])
    assert_proportional(points[0, :, 0], shifts)
    assert_proportional(points[..., 1], result["sources"].T)
    assert_stacked(page["spectra"], result["endmembers"])


def test_a_close_up_of_a_long_recording_lies_at_its_time():
    x = mix(np.random.default_rng(0).laplace(size=(5000, 2)))[0]
    with h5py.File(save(x), "r+") as file:
        file["x"].attrs["sample_rate_hz"] = 1000
    fit("x.h5", "--method", "ica")
    with h5py.File("result.h5", "r+") as file:
        del file["sources"]
        file.create_dataset("sources", (10**7, 2), "f4", chunks=(10**4, 2))[6_000_400] = 9
    first = re.findall("<svg.*?</svg>", report()["sources"].html)[1]
    assert "time (s)" in first and ">6000.4<" in first


def test_a_first_version_result_has_its_wavelengths_among_its_labels():
    with h5py.File(shutil.copy(ROOT / "tests/formats/nonneg-1.h5", "result.h5"), "r+") as file:
        file["wavelength_nm"] = [450, 550, 650]
    assert "wavelength (nm)" in report()["spectra"].text


def test_the_output_of_apply():
    fit(scene(20, 30), "-k", 3)
    other = save(scene(15, 25, seed=1), "other.h5")
    run("apply", "result.h5", other, "-o", "out.h5", "--abundances", "fractions")
    page = report("out.h5")
    assert_maps_show(page["overview"], by_source(load("out.h5")["abundances"]))
    assert "Nothing speaks against the fit" in page.headline and "not checked" in page.headline
    assert "then applied" in page["methods"].text and "other.h5" in page.text
    os.mkdir("moved")
    for name in ("out.h5", "result.h5"):
        shutil.move(name, "moved")
    assert report("moved/out.h5").headline == page.headline
    fit(other, "-k", 3)
    shutil.move("result.h5", "moved/result.h5")
    page = report("moved/out.h5")
    assert "unknown" in page.headline and not re.search("Nothing speaks|no doubt", page.text)
    assert page.parts[:4] == ["overview", "composite", "spectra", "residual"]
    os.remove("moved/result.h5")
    assert report("moved/out.h5").html == page.html


def test_the_output_of_the_first_apply_needs_its_result():
    frozen = ROOT / "tests/formats/nonneg-1.h5"
    with h5py.File("out.h5", "w") as file:
        file["sources"] = sources = load(frozen)["sources"].reshape(20, 20, 2)
        file.attrs.update(format_version=1, version="0.1.0", result="old.h5", inputs=["new.h5:/x"])
    assert "old.h5, cannot be read" in refusal("report", "out.h5", "-o", "report.html")
    shutil.copy(frozen, "old.h5")
    page = report("out.h5")
    assert "unchecked" in page.headline and "new.h5" in page.text
    assert_maps_show(page["overview"], by_source(sources))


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
    assert len(page["overview"].pictures) == (2 if min(shape) > 1 and len(shape) > 1 else 0)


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
    run("rebuild", "result.h5", "x.h5", "-o", "again.h5")
    assert "not a result" in refusal("report", "again.h5", "-o", "report.html")
    assert "also an input" in refusal("report", "result.h5", "-o", "result.h5", "--force")


@pytest.mark.parametrize(
    ("name", "shape"),
    [("abundances", (10, 20, 2)), ("residual", (20, 10)), ("residual", None), ("sources", (3,))],
)
def test_a_damaged_file_gets_one_message(name, shape):
    fit(scene(10, 20), "-k", 3, "--abundances", "nonnegative")
    with h5py.File("result.h5", "r+") as file:
        del file[name]
        if shape:
            file[name] = np.ones(shape)
    assert f"result.h5:/{name}: " in refusal("report", "result.h5", "-o", "report.html")


@pytest.mark.parametrize("shape", [(10, 20), (200,), (30,)])
@pytest.mark.parametrize("value", [np.nan, np.inf, 0, -3e38])
def test_values_without_a_range_are_drawn(shape, value):
    fit(scene(*shape), "-k", 3, "--channel-axis", len(shape), "--abundances", "nonnegative")
    with h5py.File("result.h5", "r+") as file:
        file["abundances"][...] = file["residual"][...] = value
    assert not re.search(r"\b(nan|inf)\b", report().text)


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
    assert written["sources"].text.count(HOSTILE) == 3  # a channel in each source
    shown, screenshot = in_browser()
    for page in (written, shown):
        assert "script" not in page.tags and "b" not in page.tags and len(page.pictures) == 7
        assert HOSTILE in page.text and "&amp;" in page.text
    assert (screenshot < 100).sum() > 5000  # the first map's dark parts


@pytest.mark.parametrize(
    ("name", "words"),
    [("samson/samson.h5", "mixture refinement allows"), ("eeg_eeglab/eeg_eeglab.h5", "FPz")],
)
def test_measured_data(name, words):
    fit(shared(name))
    assert words in report().text
