"""Wavelengths, pixel sizes and sample rates travel from inputs to outputs, and choose channels."""

import json
import wave
from pathlib import Path

import h5py
import numpy as np
import pytest
from PIL import Image
from support import assert_same_bits, exponential, fit, load, refusal, run, save, shared

NM = 400 + 20.0 * np.arange(24)
NAMES = ["Fp1", "Fz", "C3-A1", "Cz", "C4", "Oz"]


def spectra(samples=600):
    return exponential(3, len(NM), samples)[0].round(6)


def labelled(path="x.h5", x=None, **vectors):
    with h5py.File(save(spectra() if x is None else x, path), "a") as file:
        file.update(vectors)
    return path


def scale(dataset, axis, path="result.h5"):
    with h5py.File(path) as file:
        found = file[dataset].dims[axis][0]
        return pytest.approx(found[:], rel=1e-6), found.attrs["units"]


def info(*arguments):
    return json.loads(run("info", *arguments, "--json").stdout)


def write_scales(file):
    file["y"], file["grid/w"] = 0.5 * np.arange(20), NM
    file["y"].attrs["units"] = "microns"
    file["grid/w"].attrs.update(units="nanometers", long_name="wavelength")
    file["x"].dims[0].attach_scale(file["y"])
    file["x"].dims[2].attach_scale(file["grid/w"])


def write_nexus(file):
    file["height"], file["edges"] = 0.5 * np.arange(20), np.r_[NM - 10, NM[-1] + 10]
    file["height"].attrs["units"], file["edges"].attrs["units"] = "um", "nm"
    file.attrs["axes"] = ["height", ".", "edges"]


def write_hyperspy(file):
    file.create_group("axis-0").attrs.update(name="y", units="µm", scale=0.5, navigate=1)
    file.create_group("axis-2").attrs.update(units="nm", scale=20, offset=400, navigate=0)


def write_vectors(file):
    file["x"].attrs["axes"] = "row,column,band"
    file["fwhm_nm"], file["wavelength_nm"], file["row_um"] = NM / 100, NM, 0.5 * np.arange(20)


@pytest.mark.parametrize("write", [write_scales, write_nexus, write_hyperspy, write_vectors])
def test_axes_reach_every_output(write):
    with h5py.File(save(spectra().reshape(20, 30, -1)), "a") as file:
        write(file)
    fit("x.h5", "-k", 3, ranks=3)
    run("apply", "result.h5", "x.h5", "-o", "applied.h5")
    run("rebuild", "result.h5", "x.h5", "-o", "rebuilt.h5")
    run("fit", "rebuilt.h5", "-k", 3, "-o", "again.h5")
    for path in ("result.h5", "applied.h5", "again.h5"):
        assert scale("mixing", 0, path) == (NM, "nm")
        assert scale("sources", 0, path) == (0.5 * np.arange(20), "um")
    assert scale("x", 2, "rebuilt.h5") == (NM, "nm")
    assert info("result.h5")["channel_scale"].endswith("400 to 860 nm")


@pytest.mark.parametrize("kind", ["wav", "nwb", "attribute", "vector", "text"])
def test_a_long_recording_keeps_its_rate_and_no_list_of_times(kind):
    x = exponential(3, samples=140000 if kind == "vector" else 20000)[0]
    times, path = np.arange(len(x)) / 250, "x.h5"
    with h5py.File(save(x), "a") as file:
        if kind == "nwb":
            file.create_dataset("starting_time", data=0.0).attrs["rate"] = 250.0
        elif kind == "attribute":
            file["x"].attrs["sample_rate_hz"] = 250
        elif kind == "vector":
            file["time_s"] = times
    if kind == "wav":
        with wave.open(path := "x.wav", "wb") as file:
            file.setparams((3, 2, 250, 0, "NONE", ""))
            file.writeframes((1000 * x).astype("<i2").tobytes())
    elif kind == "text":
        np.savetxt(path := "x.txt", np.c_[times, x], header="time (s) a b c")
    assert not [name for name in fit(path) if name.startswith("axes/")]
    with h5py.File("result.h5") as file:
        assert file[file["sources"].attrs["axis_0"]].attrs["step"] == pytest.approx(0.004)
    run("rebuild", "result.h5", path, "-o", "rebuilt.h5")
    for name in (path, "result.h5", "rebuilt.h5"):
        assert info(name)["sample_scale_0"] == "time from 0 in steps of 0.004 s"


@pytest.mark.parametrize(
    "tags",
    [
        {"description": "ImageJ=1.54\nunit=\\u00B5m\n", "x_resolution": 4, "y_resolution": 2},
        {"description": '<Pixels PhysicalSizeX="0.25" PhysicalSizeY="0.5"/>'},
    ],
)
def test_pixel_sizes(tags):
    pages = [Image.fromarray(v.reshape(20, 30).astype("f4")) for v in spectra().T[:3]]
    pages[0].save("x.tif", save_all=True, append_images=pages[1:], **tags)
    fit("x.tif")
    assert scale("sources", 0) == (0.5 * np.arange(20), "um")
    assert scale("sources", 1) == (0.25 * np.arange(30), "um")


@pytest.mark.parametrize(
    ("heading", "positions", "unit"),
    [("Wavelength (nm)", NM**1.5, "nm"), ("wavenumber", NM[::-1], "cm-1"), ("", NM[::-1], "")],
)
def test_a_spectrum_per_column(heading, positions, unit):
    x = spectra()
    header = heading and ",".join([heading, *(f"s{i}" for i in range(len(x)))])
    np.savetxt("x.csv", np.c_[positions, x.T], delimiter=",", header=header, comments="")
    plain = fit(x, "-k", 3)
    assert_same_bits(fit("x.csv", "-k", 3, "--channel-axis", 0, ranks=3), plain)
    assert scale("mixing", 0) == (positions, unit)
    run("rebuild", "result.h5", "x.csv", "-o", "rebuilt.h5")
    assert load("rebuilt.h5")["x"] == pytest.approx(x.T)
    assert scale("x", 0, "rebuilt.h5") == (positions, unit)


@pytest.mark.parametrize(
    ("corner", "label", "unit"),
    [("", "", ""), ("name,", "s{},", ""), (",", "{},", ""), ("name,", "s{},", "nm")],
)
def test_a_spectrum_per_row_under_its_wavelengths(corner, label, unit):
    x = spectra()
    rows = [label.format(i) + ",".join(map(str, row)) for i, row in enumerate(x)]
    Path("x.csv").write_text("\n".join([corner + ",".join(f"{v:g}{unit}" for v in NM), *rows]))
    plain = fit(x, "-k", 3)
    assert_same_bits(fit("x.csv", "-k", 3), plain)
    assert scale("mixing", 0) == (NM, unit)


def test_joined_inputs():
    x = spectra()
    blue = labelled("a.h5", x[:, :10], wavelength_nm=NM[:10])
    red = labelled("b.h5", x[:, 10:], wavelength_um=NM[10:] / 1000)
    run("fit", blue, red, "--join", "channels", "-k", 3, "-o", "result.h5")
    assert scale("mixing", 0) == (NM, "nm")
    later = labelled("c.h5", x[:, :10], wavelength_nm=NM[:10] + 40)
    assert "has channel 0 at 440 nm" in info(blue, later)["notes"][0]


def test_apply_refuses_other_wavelengths():
    fit(labelled(wavelength_nm=NM), "-k", 3)
    run("apply", "result.h5", labelled(wavelength_um=(NM + 2) / 1000), "-o", "near.h5")
    assert "channel 0 at 440 nm, and result.h5 at 400 nm" in refusal(
        "apply", "result.h5", labelled(wavelength_nm=NM + 40), "-o", "far.h5", ranks=3
    )


def test_a_label_does_not_pass_for_a_result():
    result = fit(labelled(residual=np.ones(600), endmembers=NM, gain=NM), "-k", 3)
    assert "gain" in result and "residual" not in result and result["endmembers"].ndim == 2


def test_an_earlier_result_has_the_wavelengths_that_it_copied():
    fit(labelled(wavelength_nm=NM), "-k", 3)
    with h5py.File("result.h5", "a") as file:
        file["mixing"].dims[0].detach_scale(file["axes/channel"])
        del file["axes"]
    assert info("result.h5")["channel_scale"] == "wavelength 400 to 860 nm"


@pytest.mark.parametrize(
    ("vector", "choice", "wanted"),
    [
        ("wavelength_nm", "440-520nm", range(2, 7)),
        ("wavelength_nm", "0.44um-0.52um,0,801nm", [0, 2, 3, 4, 5, 6, 20]),
        ("wavelength_nm", "790nm-", range(20, 24)),
        ("wavelength", "0-0.47um", range(4)),
        ("wavenumber_per_cm", "520-440cm-1,840cm-1-", [2, 3, 4, 5, 6, 22, 23]),
        ("energy_ev", "0.8-keV", range(20, 24)),
    ],
)
def test_channels_by_position(vector, choice, wanted):
    result = fit(labelled(**{vector: NM}), "-k", 3, "--channels", choice)
    assert list(np.flatnonzero(result["channels_used"])) == list(wanted)
    assert json.loads(result["options"])["channels"] == choice


@pytest.mark.parametrize(
    ("choice", "wanted"),
    [("Fz, cz,5", [1, 3, 5]), ("C3-A1,Cz-", [2, 3, 4, 5]), ("Fp1-C3-A1", [0, 1, 2])],
)
def test_channels_by_name(choice, wanted):
    result = fit(labelled(x=spectra()[:, :6], names=NAMES), "-k", 3, "--channels", choice, ranks=3)
    assert list(np.flatnonzero(result["channels_used"])) == wanted


@pytest.mark.parametrize(
    ("path", "choice", "words"),
    [
        ("eeg.h5", "Fz,Pz", "Pz: no channel has this name; choose among Fp1, Fz"),
        ("eeg.h5", "Oz-Fz", "other order"),
        ("eeg.h5", "400-500nm", "no positions"),
        ("x.h5", "Fz", "no names"),
        ("x.h5", "400-500eV", "eV does not convert"),
        ("x.h5", "1-2um", "no channel lies there; choose within wavelength 400 to 860 nm"),
        ("x.h5", "400-500nm,", "give numbers"),
    ],
)
def test_bad_choices(path, choice, words):
    labelled("eeg.h5", spectra()[:, :6], names=NAMES)
    labelled(wavelength_nm=NM)
    assert words in refusal("fit", path, "--channels", choice, "-o", "out.h5", ranks=2)


@pytest.mark.parametrize("option", ["mask", "fit-mask"])
def test_inverted_masks(option):
    x = exponential(samples=3000)[0]
    cloud = np.random.default_rng(0).choice([0, 0, 0, 2, np.nan], 3000)
    plain = fit(x, f"--{option}", save(cloud == 0, "clear.h5"))
    result = fit(x, f"--{option}", save(cloud, "cloud.h5"), f"--invert-{option}", ranks=3)
    assert_same_bits(result, plain)
    assert result[f"invert_{option.replace('-', '_')}s"] == 1
    assert f"no --{option};" in refusal("fit", "x.h5", f"--invert-{option}", "-o", "out.h5")


@pytest.mark.parametrize(
    ("name", "key", "text"),
    [
        ("unmixing/hysu_large.h5", "channel_scale", "wavelength 0.4174 to 0.90279 um"),
        ("eels_cuzn/eels_cuzn.h5", "channel_scale", "energy 700 to 1988 eV"),
        ("eels_cuzn/CuZn_EELS_mapping_tutorial.hspy", "channel_scale", "700 to 1988 eV"),
        ("carbs_raman/carbs_raman.h5", "sample_scale_0", "wavenumber 1600 to 200 cm-1"),
        ("eeg_eeglab/eeg_eeglab.h5", "sample_scale_0", "steps of 0.0078125 s"),
    ],
)
def test_measured_files(name, key, text):
    assert info(shared(name))[key].endswith(text)
