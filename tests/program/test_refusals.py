"""Bad input gets one message, and leaves nothing behind."""

import os
import resource
from pathlib import Path

import h5py
import numpy as np
import pytest
from support import exponential, fit, refusal, save


@pytest.fixture(autouse=True)
def _files(_in_own_folder):
    save(exponential(3, channels=5, samples=3000)[0])
    Path("cut.h5").write_bytes(Path("x.h5").read_bytes()[:50000])
    Path("noise.h5").write_bytes(np.random.default_rng(0).bytes(5000))
    with h5py.File("odd.h5", "w") as file:
        file["a"] = file["b"] = np.ones((100, 3))
        file["words"] = np.full((4, 4), b"abc")
        file["wide"] = np.ones((5, 400))
        file["stack"] = np.ones((12, 128, 128))
        file["empty"] = np.ones((0, 3))
        file["nan"] = np.full((50, 3), np.nan)
        file.create_dataset("vast", (10**9, 10**9, 10), "f4", chunks=(10, 10, 10))


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("absent.h5 -o out.h5", "absent.h5: No such file"),
        ("cut.h5 -o out.h5", "cut.h5: the file is truncated"),
        ("noise.h5 -o out.h5", "noise.h5: not an HDF5 file"),
        ("x.h5:/y -o out.h5", "no dataset /y; write FILE:/dataset with one of /x (3000 x 5)"),
        ("x.h5 -k 4 -o out.h5", "-k 4 is above the data's rank; give -k 3 or less"),
        ("x.h5 -k 6 -o out.h5", "there are 5 channels"),
        ("x.h5 -o absent/out.h5", "absent/out.h5: cannot be written"),
    ],
)
def test_common_mistakes(arguments, words, ranks):
    assert words in refusal("fit", *arguments.split(), ranks=ranks)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("odd.h5", "no evident dataset"),
        ("odd.h5:/a", "every channel is constant"),
        ("odd.h5:/words", "holds text values"),
        ("odd.h5:/wide", "--channel-axis 0 for 5 channels"),
        ("odd.h5:/stack", "--channel-axis 0 for 12 channels"),
        ("odd.h5:/empty", "has the shape 0 x 3"),
        ("odd.h5:/nan", "50 of 50 samples hold a NaN"),
        ("odd.h5:/vast", "declares 1e+19 values"),
        ("x.h5 --channel-axis 2", "outside its axes"),
        ("x.h5 -k 0", "at least 1"),
        ("x.h5 -k many", "-k many"),
        ("x.h5 --step 0.1", "--step"),
        ("x.h5 --optimizer pca --step 50", "diverges"),
        ("x.h5 --optimizer newton", "newton"),
        ("x.h5 --tolerance nan", "--tolerance"),
        ("x.h5 --threads 0", "--threads"),
        ("x.h5 --init odd.h5", "odd.h5:/mixing: no such dataset"),
        ("x.h5 --truth odd.h5", "/truth/mixing"),
    ],
)
def test_other_mistakes(arguments, words):
    assert words in refusal("fit", *arguments.split(), "-o", "out.h5")


def test_nothing_is_replaced_unasked():
    before = Path("x.h5").read_bytes()
    Path("link.h5").symlink_to("x.h5")
    assert "give --force" in refusal("fit", "x.h5", "-o", "cut.h5")
    assert "is also an input" in refusal("fit", "x.h5", "-o", "link.h5", "--force")
    assert "not a regular file" in refusal("fit", "x.h5", "-o", ".", "--force")
    assert Path("x.h5").read_bytes() == before


def test_a_failed_write_keeps_the_old_result():
    fit(exponential(8, samples=1_000_000)[0].astype("f4"), "--no-sources")
    before = Path("result.h5").read_bytes()
    limit = (16 << 20,) * 2
    os.mkdir("saved")
    message = refusal(
        *("fit", "x.h5", "-o", "result.h5", "--force", "--checkpoint", "saved/c"),
        status=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit),
    )
    assert "result.h5" in message
    assert Path("result.h5").read_bytes() == before


def test_apply_needs_the_models_channels():
    fit("x.h5")
    assert "has 3 channels" in refusal("apply", "result.h5", "odd.h5:/a", "-o", "out.h5", ranks=2)
