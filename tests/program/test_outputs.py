"""What a job writes never harms what it reads, or what another job writes."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
from support import assert_same_bits, command, exponential, fit, load, refusal, run, save

X = exponential(3, samples=3000)[0]


def link(path, target):
    with h5py.File(path, "w") as file:
        file["x"] = h5py.ExternalLink(target, "/x")


def virtual(path, target):
    layout = h5py.VirtualLayout(X.shape, X.dtype)
    layout[:] = h5py.VirtualSource(target, "x", X.shape)
    with h5py.File(path, "w") as file:
        file.create_virtual_dataset("x", layout)


def linked_group(path, target):
    with h5py.File(path, "w") as file:
        file["entry"] = h5py.ExternalLink(target, "/")
        file["x"] = h5py.SoftLink("/entry/x")


def symbolic(path, target):
    os.symlink(target, path)


def hard(path, target):
    os.link(target, path)


def assert_safe(path, *arguments):
    before = Path(path).read_bytes()
    assert "an input" in refusal(*arguments, "-o", path, "--force")
    assert Path(path).read_bytes() == before


@pytest.mark.parametrize("outer", [link, virtual, linked_group])
@pytest.mark.parametrize("inner", [link, virtual, linked_group, symbolic, hard])
def test_no_file_on_the_way_to_the_samples_is_replaced(outer, inner):
    inner("middle.h5", save(X, "raw.h5"))
    outer("master.h5", "middle.h5")
    for path in ("raw.h5", "middle.h5", "master.h5"):
        assert_safe(path, "fit", "master.h5:/x")
    assert "an input" in refusal("fit", "master.h5:/x", "-o", "r.h5", "--checkpoint", "raw.h5")
    assert_same_bits(fit("master.h5:/x"), fit("raw.h5"))


def test_external_storage_is_not_replaced():
    X.tofile("values.bin")
    with h5py.File("master.h5", "w") as file:
        file.create_dataset("x", X.shape, X.dtype, external=[("values.bin", 0, X.nbytes)])
    assert_safe("values.bin", "fit", "master.h5")


def test_every_kind_of_input_of_every_command_is_protected():
    mixing = fit(X)["mixing"]
    for values, options in [
        (np.ones(len(X)), ["--mask", "master.h5"]),
        (np.ones(len(X)), ["--fit-mask", "master.h5"]),
        (mixing, ["--init", "master.h5:/x"]),
        (mixing, ["--method", "noisy", "--fixed-columns", "master.h5:/x"]),
    ]:
        link("master.h5", save(values, "raw.h5"))
        assert_safe("raw.h5", "fit", "x.h5", *options)
    link("master.h5", save(X, "raw.h5"))
    for path in ("raw.h5", "result.h5"):
        assert_safe(path, "apply", "result.h5", "master.h5")
        assert_safe(path, "rebuild", "result.h5", "master.h5", "--keep", 0)
    assert_safe("result.h5", "report", "result.h5")
    with h5py.File("result.h5", "r+") as file:
        del file["mixing"]
        file["mixing"] = h5py.ExternalLink(save(mixing, "raw.h5"), "/x")
    assert_safe("raw.h5", "apply", "result.h5", "x.h5")
    assert_safe("raw.h5", "report", "result.h5")
    Path("job.toml").write_text("[fit]\nseed = 1\n")
    assert_safe("job.toml", "--config", "job.toml", "fit", "x.h5")


def test_an_input_may_have_any_name_beside_the_output():
    for name in ("r.h5.ckpt.partial", "r.h5.partial"):
        before = Path(save(X, name)).read_bytes()
        run("fit", name, "-o", "r.h5", "--force", "--checkpoint-interval", 0)
        assert Path(name).read_bytes() == before


def test_a_second_job_with_the_same_output_is_turned_away():
    endless = ["--optimizer", "gradient", "--tolerance", 0, "--max-iterations", 10**9]
    arguments = ["fit", save(X), "-o", "r.h5", *endless, "--checkpoint-interval", 0.01]
    with subprocess.Popen(command(*arguments), stderr=subprocess.DEVNULL) as first:
        try:
            while first.poll() is None and not os.path.exists("r.h5.ckpt"):
                time.sleep(0.01)
            assert "another job is writing it" in run(*arguments, status=2).stderr
            first.send_signal(signal.SIGTERM)
            assert first.wait(timeout=60) == 75
        finally:
            first.kill()
    assert sorted(os.listdir()) == ["r.h5.ckpt", "x.h5"]
    assert json.loads(run("info", "r.h5.ckpt", "--json").stdout)["--optimizer"] == "gradient"


@pytest.mark.parametrize("arguments", ["fit x.h5 -o r.h5 --json", "info x.h5", "--help"])
def test_text_that_cannot_be_printed_is_a_failure(arguments):
    save(X)
    with open("/dev/full", "w") as full:
        done = subprocess.run(
            command(*arguments.split()), stdout=full, stderr=subprocess.PIPE, check=False
        )
    assert done.returncode == 1 and b"standard output" in done.stderr


@pytest.mark.parametrize("io", ["ompio", "^ompio"])
@pytest.mark.parametrize("folder", ["long/" * 100, "nfs:run 12:30"], ids=["long", "colons"])
def test_any_folder_takes_the_output_of_several_ranks(io, folder):
    os.makedirs(folder)
    path = Path(folder, "r.h5")
    run("fit", save(X), "-o", path, ranks=2, env=os.environ | {"OMPI_MCA_io": io})
    assert_same_bits(load(path), fit(X))
