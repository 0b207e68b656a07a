"""Faults that a file does not declare, and mistakes that would pass in silence."""

import os
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
from PIL import Image
from support import (
    MPIEXEC,
    PROGRAM,
    amari,
    assert_same_bits,
    command,
    exponential,
    fit,
    load,
    mix,
    refusal,
    run,
    save,
    shared,
)


@pytest.mark.parametrize("method", ["nonneg", "ica", "noisy"])
@pytest.mark.parametrize(
    ("value", "options"),
    [(-9999, []), (9.96921e36, []), (0, ["--fill-value", 0]), (5, ["--fill-value", 5])],
)
def test_a_border_of_fill_values_is_no_data(method, value, options):
    x = exponential(3, 6)[0].astype("f4") + np.random.default_rng(0).normal(
        0, 0.01, (20000, 6)
    ).astype("f4")
    x[:3000] = np.nan
    declared = fit(x, "--method", method, "-k", 3)
    x[:3000] = value
    assert_same_bits(fit(x, "--method", method, "-k", 3, *options, ranks=2), declared)
    run("apply", "result.h5", "x.h5", "-o", "out.h5")
    assert np.isnan(load("out.h5")["sources"]).sum() == 9000


@pytest.mark.parametrize("value", [0, 65535, -1])
def test_a_border_of_any_other_value_stays_out_of_the_fit(value):
    cube = load(shared("samson/samson.h5"))["x"]
    clean = fit(cube[30:], "-k", 3)["mixing"]
    cube[:30] = value
    result = fit(cube, "-k", 3)
    assert result["outliers"] >= 30 * 95
    assert amari(np.linalg.pinv(result["mixing"]) @ clean) < 0.01


def test_zeros_among_the_data_stay_in_the_fit():
    rng = np.random.default_rng(0)
    sources = rng.exponential(size=(20000, 3)) * (rng.random((20000, 3)) < 0.3)
    assert fit(mix(sources, 5)[0], "-k", 3)["outliers"] < 20


def test_a_noise_band_is_discounted_and_a_narrow_line_is_not():
    rng = np.random.default_rng(0)
    bands = np.linspace(0, 1, 60)
    mixing = np.exp(-(((bands[:, None] - [0.2, 0.5, 0.8, 0]) / 0.25) ** 2))
    mixing[:, 3] = 3 * (np.arange(60) == 10)
    x = rng.exponential(size=(20000, 4)) @ mixing.T + rng.normal(0, 0.003, (20000, 60))
    x[:, 40:44] = rng.normal(0, 10, (20000, 4))
    result, good = fit(x, "-k", 4), np.r_[:40, 44:60]
    assert "channels 40, 41, 42, 43: nothing but noise; given little weight" in result["notes"]
    assert amari(np.linalg.pinv(result["mixing"][good]) @ mixing[good]) < 0.01


@pytest.mark.parametrize("size", [1e4, 1e12])
def test_wide_data_is_screened_for_outliers(size):
    x, mixing, _ = exponential(4, 1500, 5000)
    x += np.random.default_rng(0).normal(0, 0.003, x.shape)
    x[[17, 2500, 4000], [3, 700, 1400]] = size * np.array([1, 0.1, -0.01])
    result = fit(x, "-k", 4, ranks=2)
    assert 3 <= result["outliers"] < 30
    assert amari(result["unmixing"] @ mixing) < 0.01


def test_packed_values_keep_their_digits_on_an_offset():
    counts = np.round(100 * exponential()[0]).astype("i2")
    with h5py.File(save(counts), "r+") as file:
        file["x"].attrs.update(scale_factor=1e-4, add_offset=101325.0)
    packed = fit("x.h5")
    assert_same_bits(packed, fit(counts * 1e-4 + 101325.0))


@pytest.mark.parametrize(
    ("order", "description"),
    [
        ("zc", "ImageJ=1.53t\nimages=12\nchannels=4\nslices=3\nhyperstack=true\n"),
        (
            "zc",
            '<Pixels DimensionOrder="XYCZT" PhysicalSizeZ="9" SizeC="4" SizeT="1" SizeZ="3"/>',
        ),
        ("cz", '<OME><Pixels DimensionOrder="XYZCT" SizeC="4" SizeT="1" SizeZ="3"/></OME>'),
    ],
)
def test_a_hyperstack_has_the_channels_of_its_header(order, description):
    x = exponential(samples=3 * 40 * 50)[0].astype("f4").reshape(3, 40, 50, 4)
    pages = [Image.fromarray(page) for page in np.einsum(f"zyxc->{order}yx", x).reshape(12, 40, 50)]
    pages[0].save("x.tif", save_all=True, append_images=pages[1:], description=description)
    assert_same_bits(fit("x.tif"), fit(x))
    pages[0].save("x.tif", save_all=True, append_images=pages[1:7], description=description)
    assert "promises 12 pictures" in refusal("fit", "x.tif", "-o", "new.h5")


def test_a_bilevel_tiff_is_a_mask():
    mask = np.random.default_rng(0).random((80, 250)) < 0.7
    Image.fromarray(mask).save("mask.tif")
    sources = fit(exponential()[0].reshape(80, 250, 4), "--mask", "mask.tif")["sources"]
    assert (np.isfinite(sources[..., 0]) == mask).all()
    assert "the fit had a mask" in run("apply", "result.h5", "x.h5", "-o", "out.h5").stderr


def test_a_cube_in_fortran_order():
    x = exponential(samples=5 * 6 * 70)[0].reshape(5, 6, 70, 4)
    np.save("x.npy", np.asfortranarray(x))
    assert_same_bits(fit("x.npy"), fit(x))


def test_columns_of_times_and_words_are_left_out():
    x = np.round(exponential(samples=3000)[0], 6)
    rows = [
        f"{t / 250},2024-05-01 10:00:{t % 60:02},{','.join(map(str, row))}{',go' * (t % 997 == 1)}"
        for t, row in enumerate(x)
    ]
    Path("x.csv").write_text("\n".join(["time,clock,a,b,c,d,event", *rows]))
    result = fit("x.csv")
    assert list(result["channels_used"][:6]) == [0, 0, 1, 1, 1, 1]
    assert amari(result["unmixing"][:, 2:6] @ fit(x)["mixing"]) < 1e-4
    assert fit("x.csv", "--channels", "0,2-", status=None)["channels_used"][0] == 1


def test_channels_in_another_order_are_refused():
    x = exponential()[0]
    np.savetxt("a.csv", x, delimiter=",", header="Fz,Cz,Pz,Oz", comments="")
    np.savetxt("b.csv", x[:, ::-1], delimiter=",", header="Oz,Pz,Cz,Fz", comments="")
    fit("a.csv")
    assert '"Oz" as channel 0, and result.h5 as channel 3' in refusal(
        "rebuild", "result.h5", "b.csv", "-o", "out.h5", ranks=2
    )
    assert '"Oz" as channel 0' in refusal("fit", "a.csv", "b.csv", "-o", "out.h5")

    files = [save(x[:, j], f"channel{j}.h5") for j in range(4)]
    assert "give --join channels" in refusal("fit", *files, "-o", "out.h5")
    run("fit", *files, "--join", "channels", "-o", "joined.h5")
    assert '"channel3.h5" as channel 0' in refusal(
        "apply", "joined.h5", *files[::-1], "-o", "out.h5"
    )


def test_doubtful_shapes_and_names_are_refused():
    assert "--channel-axis 0 for 156" in refusal(
        "fit", save(np.zeros((156, 95, 95), "u1")), "-o", "r.h5"
    )
    assert "--channel-axis 1 for 12" in refusal(
        "fit", save(np.zeros((4, 12, 256, 256), "u1")), "-o", "r.h5"
    )
    save(exponential()[0])
    assert "written as HDF5" in refusal("fit", "x.h5", "-o", "result.csv")
    assert "--time-limit -5" in refusal("fit", "x.h5", "--dry-run", "--time-limit", -5)


def test_a_label_cannot_pose_as_a_part_of_the_result():
    with h5py.File(save(exponential()[0]), "r+") as file:
        for name in ("priors", "stability", "restarts", "history", "channel_names"):
            file[name] = np.zeros(4)
    fit("x.h5")
    run("apply", "result.h5", "x.h5", "-o", "out.h5")
    run("report", "result.h5", "-o", "report.html")
    assert "Not measured" in Path("report.html").read_text()


def test_a_file_of_options_that_one_rank_lacks():
    os.mkdir("elsewhere")
    Path("fit.toml").write_text("channels = 0-1,3\nno_sources = true\n")
    assert list(fit(exponential()[0], "--config", "fit.toml")["channels_used"]) == [1, 1, 0, 1]
    one = ["-n", "1", PROGRAM, "fit", os.path.abspath("x.h5"), "-o", "r.h5", "--config", "fit.toml"]
    done = subprocess.run(
        [MPIEXEC, *one, ":", "-wdir", os.path.abspath("elsewhere"), *one],
        capture_output=True,
        text=True,
        timeout=60,
        check=False,
    )
    assert done.returncode == 2 and "fit.toml" in done.stderr


def test_an_output_that_appears_meanwhile_costs_no_work():
    slow = [
        "--optimizer",
        "gradient",
        "--tolerance",
        0,
        "--max-iterations",
        4000,
        "--checkpoint-interval",
        0.05,
    ]
    arguments = ["fit", save(exponential(samples=200000)[0]), "-o", "result.h5", *slow]
    with subprocess.Popen(command(*arguments), stderr=subprocess.DEVNULL) as job:
        while not os.path.exists("result.h5.ckpt") and job.poll() is None:
            time.sleep(0.001)
        Path("result.h5").write_text("another job's")
    assert job.returncode == 2 and Path("result.h5").read_text() == "another job's"
    assert "gradient rule" not in run(*arguments, "--force", status=3).stderr
