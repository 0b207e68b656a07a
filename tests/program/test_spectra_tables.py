"""Tables of known spectra, as users have them. Known columns come back in /mixing as they were read."""

import json
from pathlib import Path

import h5py
import numpy as np
import pytest
from support import fit, load, refusal, run, save, shared

NM = 400 + 20.0 * np.arange(24)
NAMES = ["ramp", "Red Metal", "α-dye"]
CHANNELS = [f"ch{j}" for j in range(len(NM))]
KNOWN = ["--method", "noisy", "--prior", "exponential", "--max-iterations", 3, "--fixed-columns"]


def library(nm=NM):
    """The first rises evenly, as wavelengths do."""
    return np.c_[nm / 500, 1.5 + np.sin(nm / 30), 1.5 + np.cos(nm / 70)]


def data(**vectors):
    rng = np.random.default_rng(0)
    x = rng.exponential(size=(500, 3)) @ library().T + rng.normal(0, 0.01, (500, len(NM)))
    with h5py.File(save(x), "a") as file:
        file.update(vectors)
    return "x.h5"


def table(rows, header=(), labels=None, separator=","):
    lines = [[*([] if labels is None else [labels[i]]), *row] for i, row in enumerate(rows)]
    text = "\n".join(separator.join(map(str, line)) for line in [header, *lines])
    Path("known.txt").write_text(text, encoding="utf-8")
    return "known.txt"


def known(path, spectra, *options, k=3, **how):
    return fit(path, "-k", k, *KNOWN, spectra, *options, status=None, **how)


def refused(path, spectra, *options, **how):
    return refusal("fit", path, "-k", 3, *KNOWN, spectra, *options, "-o", "out.h5", **how)


def hdf5_table():
    with h5py.File("known.h5", "w") as file:
        file.update({"lib/s": library()[::-1], "lib/names": NAMES, "lib/wavelength_nm": NM[::-1]})
    return "known.h5:/lib/s"


LAYOUTS = {
    "plain": lambda: table(library()),
    "names": lambda: table(library(), NAMES),
    "wavelengths": lambda: table(library(), ["Wavelength (nm)", *NAMES], NM),
    "comment": lambda: table(library()[::-1], ["# wavelength_um", *NAMES], NM[::-1] / 1000),
    "no header": lambda: table(library(), (), NM / 1000, " "),
    "numbered": lambda: table(library(), ["wavelength", 1, 2, 3], NM),
    "pandas": lambda: table(library(), ["", *NAMES], range(len(NM))),
    "rows": lambda: table(library().T, ["name", *NM], NAMES),
    "plain rows": lambda: table(library().T, (), NAMES, "\t"),
    "channel names": lambda: table(library()[::-1], ["channel", *NAMES], CHANNELS[::-1]),
    "channel header": lambda: table(library()[::-1].T, ["dye", *CHANNELS[::-1]], NAMES),
    "hdf5": hdf5_table,
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts_give_the_same_values(layout):
    result = known(data(wavelength_nm=NM, names=CHANNELS), LAYOUTS[layout]())
    assert (result["mixing"] == library()).all()


def test_a_coarse_table_is_interpolated():
    nm = np.geomspace(390, 900, 21)
    result = known(data(wavelength=NM / 1000), table(library(nm), (), nm), ranks=3)
    wanted = np.transpose([np.interp(NM, nm, column) for column in library(nm).T])
    assert result["mixing"] == pytest.approx(wanted)


def test_a_fine_table_is_averaged():
    nm = np.arange(350, 900, 0.25)
    result = known(data(wavelength_nm=NM), table(library(nm), ["nm", *NAMES], nm))
    wanted = 1.5 + 30 * (np.cos((NM - 10) / 30) - np.cos((NM + 10) / 30)) / 20
    assert result["mixing"][:, 1] == pytest.approx(wanted, abs=1e-4)


def test_channels_beyond_the_table_are_refused_with_a_range_that_works():
    path, spectra = data(wavelength_um=NM / 1000), table(library()[3:20], ["nm", *NAMES], NM[3:20])
    message = refused(path, spectra, ranks=3)
    assert message.endswith("give --channels 0.46-0.78um")
    result = known(path, spectra, "--channels", message.split()[-1])
    assert (result["mixing"][3:20] == library()[3:20]).all()


def test_a_repeated_spectrum_is_dropped():
    result = known(data(), table(library()[:, [0, 1, 1, 2]]), k=4)
    assert (result["mixing"] == library()).all()
    assert json.loads(result["options"])["sources"] == 3


def test_an_earlier_result_serves_another_instrument():
    known(data(wavelength_nm=NM), table(library()))
    Path("result.h5").rename("earlier.h5")
    earlier = load("earlier.h5")
    columns = earlier.get("endmembers", earlier["mixing"])
    result = known(data(wavelength_nm=NM + 10), "earlier.h5", "--channels", "0-22")
    assert result["mixing"][:23] == pytest.approx((columns[1:] + columns[:-1]) / 2)


@pytest.mark.parametrize(
    ("write", "words"),
    [
        (lambda: table(library()[:9, 1:]), "has 9 rows, and the data has 24 channels"),
        (lambda: table(library(), ["Energy (eV)", *NAMES], NM), "do not convert"),
        (lambda: table(library(), ["nm", *NAMES], NM + 900), "none of the fitted channels"),
        (lambda: table(library()[1:], (), CHANNELS[1:]), '"ch0"; extend it, or give --channels'),
        (lambda: table(library(), (), ["ch1", *CHANNELS[1:]]), '"ch1" twice'),
    ],
)
def test_tables_that_do_not_fit(write, words):
    assert words in refused(data(wavelength_nm=NM, names=CHANNELS), write(), ranks=2)


def test_a_dark_level_is_one_column():
    arguments = ["fit", data(wavelength_nm=NM), "--dry-run", "--offset"]
    assert "takes one" in refusal(*arguments, table(library()))
    assert "--channels 400-580nm" in refusal(*arguments, table([[1], [2]], ["nm", "dark"], [0, 590]))


def test_the_envi_library_as_it_is():
    path, spectra = shared("unmixing/hysu_large.h5"), shared("unmixing/hysu_library.txt")
    wanted = np.loadtxt(spectra, skiprows=9)[:, [1, 2, 3, 4, 5, 7]]
    assert (known(path, spectra, k=7)["mixing"] == wanted).all()
    assert (known(path, f"{path}:/truth/mixing", k=6)["mixing"] == load(path)["truth/mixing"]).all()
    about = json.loads(run("info", spectra, "--json").stdout)
    assert about["channel_names"].startswith("Wavelength, Bitumen, Red Metal Sheets,")
