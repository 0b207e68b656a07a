"""Files as other programs write them."""

import json
import wave
from pathlib import Path

import h5py
import numpy as np
import pytest
from PIL import Image
from support import assert_same_bits, correlations, fit, load, refusal, run, save, shared

PLUGINS = {"lzf", "blosc"}


def counts(shape=(30, 50)):
    sources = np.random.default_rng(0).geometric(0.3, size=(*shape, 3)).clip(max=15) - 1
    return sources @ np.array([[3, 1, 1], [1, 3, 0], [0, 1, 3], [1, 1, 1]]).T


@pytest.mark.parametrize("ranks", [1, 3])
def test_other_programs_files_read_to_their_sums(ranks):
    folder = shared("hdf5_files")
    for entry in json.loads((folder / "expected.json").read_text()):
        field = f"/{entry['field']}" if "field" in entry else ""
        arguments = ("info", f"{folder / entry['file']}:{entry['dataset']}{field}", "--sums")
        missing = PLUGINS.intersection(entry.get("filters", []))
        done = run(*arguments, "--json", ranks=ranks, status=None)
        if "problem" in entry or (missing and done.returncode != 0):
            assert (missing.pop() if missing else "missing") in refusal(*arguments, ranks=ranks)
            continue
        found = json.loads(done.stdout)
        for name in {"sum", "weighted_sum", "non_finite", "unpacked_sum"}.intersection(entry):
            assert found[name] == pytest.approx(entry[name], rel=2e-7 if "unp" in name else 1e-10)
        assert found["unpacked_non_finite"] == entry.get("fill_count", entry["non_finite"])


@pytest.mark.parametrize(
    ("name", "dataset", "axis"),
    [
        ("eels_cuzn/CuZn_EELS_mapping_tutorial.hspy", "/data", "2"),
        ("hdf5_files/lumomat-1-1-0.snirf", "/dataTimeSeries", "1"),
        ("hdf5_files/noy_UKESM1.nc", "/noy", None),
        ("hdf5_files/tmmx_20190121.nc", "/air_temperature", None),
    ],
)
def test_the_main_dataset_is_found(name, dataset, axis):
    about = json.loads(run("info", shared(name), "--json", "--channel-axis", axis or 0).stdout)
    assert about["input"].endswith(dataset)


def write_neon(file, cube):
    file["SITE/Reflectance/Metadata/Slope"] = np.zeros(cube.shape[:2])
    data = file.create_dataset("SITE/Reflectance/Reflectance_Data", data=cube.astype("i2"))
    data.attrs.update({"Scale_Factor": [4.0], "Data_Ignore_Value": [-9999.0]})
    data[3, 7] = -9999


def write_netcdf(file, cube):
    data = file.create_dataset("t", data=(cube + 200).astype("u1").view("i1"))
    data.attrs.update({"scale_factor": 0.25, "add_offset": -50.0, "_Unsigned": "true"})
    data.attrs["_FillValue"] = np.int8(0)
    data[3, 7] = 0


def write_modis(file, cube):
    data = file.create_dataset("t", data=(cube + 200).astype("u2"))
    data.attrs.update({"scale_factor": 0.25, "add_offset": 200.0, "calibrated_nt": 5})
    data.attrs["_FillValue"] = np.uint16(0)
    data[3, 7] = 0


def write_nwb(file, cube):
    file.attrs["nwb_version"] = "2.6.0"
    file["acquisition/series/data"] = np.where(is_gap(cube), np.nan, (cube - 8) * [1, 2, 1, 4])
    file["acquisition/series/data"].attrs.update({"conversion": 0.25, "offset": 2.0})
    file["acquisition/series/channel_conversion"] = [1, 0.5, 1, 0.25]
    file["processing/other"] = np.ones((9, 9))


def write_nexus(file, cube):
    file["entry/plot/counts"] = np.where(is_gap(cube), np.nan, cube / 4)
    file["entry/dark"] = np.ones((9, 9))
    file.attrs["default"], file["entry"].attrs["default"] = "entry", "plot"
    file["entry/plot"].attrs["signal"] = "counts"


def write_matlab(file, cube):
    file["cube"], file["rate"] = (
        np.moveaxis(np.where(is_gap(cube), np.nan, cube / 4), 2, 0),
        [[1.0]],
    )
    file["cube"].attrs["MATLAB_class"] = np.bytes_("double")


def is_gap(cube):
    gap = np.zeros((*cube.shape[:2], 1), bool)
    gap[3, 7] = True
    return gap


@pytest.mark.parametrize(
    "write", [write_neon, write_netcdf, write_modis, write_nwb, write_nexus, write_matlab]
)
def test_conventions(write):
    cube = counts().clip(max=55)
    plain = fit(np.where(is_gap(cube), np.nan, cube / 4))
    with h5py.File("foreign.h5", "w") as file:
        write(file, cube)
    result = fit("foreign.h5", ranks=2)
    assert_same_bits(result, plain)
    assert result["invalid_samples"] == 1
    if write in (write_neon, write_netcdf, write_nwb):
        assert " by " in result["notes"][0]


@pytest.mark.parametrize("axes", [(2, 3), (0, 1), (0, 2)])
def test_two_channel_axes(axes):
    cube = counts()
    plain = fit(cube)
    path = save(np.moveaxis(cube.reshape(30, 50, 2, 2), (2, 3), axes))
    assert_same_bits(fit(path, "--channel-axis", f"{axes[0]},{axes[1]}", ranks=2), plain)
    run("apply", "result.h5", path, "-o", "again.h5")
    np.testing.assert_allclose(load("again.h5")["sources"], plain["sources"], atol=1e-4)


@pytest.mark.parametrize("dtype", ["u1", ">i2", "i8", "f2", "f4", ">f8"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_npy(dtype, order):
    np.save("x.npy", counts().astype(dtype, order=order))
    assert_same_bits(fit("x.npy", ranks=2), fit(counts()))


def test_wav():
    x = counts((3000,))
    with wave.open("x.wav", "wb") as file:
        file.setparams((4, 2, 8000, 0, "NONE", ""))
        file.writeframes(x.astype("<i2").tobytes())
    assert_same_bits(fit("x.wav"), fit(x / 32768))


@pytest.mark.parametrize("compression", ["raw", "tiff_lzw"])
def test_tiff(compression):
    cube = counts()
    pages = [Image.fromarray(cube[..., j].astype("u2")) for j in range(4)]
    pages[0].save("stack.tif", save_all=True, append_images=pages[1:], compression=compression)
    Image.fromarray(cube[..., :3].astype("u1")).save("colour.tif", compression=compression)
    assert_same_bits(fit("stack.tif", ranks=2), fit(cube))
    assert_same_bits(fit("colour.tif"), fit(cube[..., :3]))


@pytest.mark.parametrize(
    ("top", "separator", "decimal", "end"),
    [
        ("", ",", ".", "\n"),
        ("\ufeffa,b,c,d\r\n", ",", ".", "\r\n"),
        ("Scan 7 of 12\n\nt 1;t 2;t 3;t 4\n", ";", ",", ";\n;;;;\n"),
        ("# comment\r", "\t", ",", "\t\r"),
        ("", "   ", ".", "\n\n"),
        ('"a, b",c,d,e\n', ", ", ".", "\n"),
    ],
)
def test_text(top, separator, decimal, end):
    x = counts((500,)) / 4
    rows = (separator.join(str(v).replace(".", decimal) for v in row) + end for row in x)
    Path("x.txt").write_bytes((top + "".join(rows)).encode())
    assert_same_bits(fit("x.txt"), fit(x))


def test_a_spreadsheets_error_is_a_missing_value_and_no_comment():
    Path("x.csv").write_text("a,b\n#DIV/0!,2\n# note\n3,n/a\n5,6\n7,8\n")
    about = json.loads(run("info", "x.csv", "--sums", "--json").stdout)
    assert (about["samples"], about["non_finite"], about["sum"]) == (4, 2, 31)


def test_foetal_ecg_as_it_is():
    data = load(shared("foetal_ecg/foetal_ecg.h5"))
    result = fit(shared("foetal_ecg/foetal_ecg.dat"), "--channels", "1-8")
    assert result["mixing"].shape == (9, 8)
    beat = data["x"] @ data["reference/jade_foetal_unmixing_row"]
    assert abs(correlations(result["sources"], beat[:, None])) >= 0.95


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"1,234;5\n2,345;6\n7;8\n", "may group thousands"),
        (b"1,2\n3,4\n5\n6,7\n8,9\n", "line 3 has 1 values"),
        (b"1,2\n3,4\n5,x\n6,7\n8,9\n", 'line 3, column 1: "x"'),
        (b"0,1,2\n5,3,4\n1,1,7\n2,9,1\n", "may label the columns"),
        (b"only words\n", "no table of numbers"),
        (b"MATLAB 5.0 MAT-file\0", "save it with -v7.3"),
        (b"CDF\x01\0\0", "nccopy"),
        (b"PK\x03\x04\0", "zip archive"),
        (b"\x93NUMPY\x01\0\x10\0{'descr': '<c8'}  ", "neither integers nor floats"),
        (b"II*\0\xff\xff\0\0", "TIFF is damaged"),
        (b"RIFF\0\0\0\0", "cannot be read as sound"),
    ],
)
def test_what_cannot_be_read_is_named(content, words):
    Path("input").write_bytes(content)
    assert words in refusal("fit", "input", "-o", "out.h5")


def test_reading_takes_no_lock():
    """h5py/h5py#1101: the writer's lock would stop a reader that took one."""
    with h5py.File(save(counts()), "a"):
        assert fit("x.h5")["converged"]
