"""Data that is longer than memory, wider than one rank, or awkwardly chunked.

The tests marked `large` write gigabytes, and run only if ORTHANT_LARGE_TESTS is set.
"""

import os
import subprocess

import h5py
import numpy as np
import pytest
from support import (
    MPIEXEC,
    amari,
    assert_same_bits,
    command,
    correlations,
    exponential,
    fit,
    large,
    load,
    refusal,
    run,
    save,
    simulate,
)


@pytest.mark.parametrize(
    "options", ["", "-k 3", "--method ica", "--method noisy -k 6", "--precision double"]
)
def test_streaming_keeps_the_bits(options):
    x = exponential(6, channels=8, samples=1_500_000)[0].astype("f4")
    x[::5000, 2] += 80
    x[777] = np.nan
    path = save(x)
    resident = fit(path, *options.split())
    streamed = fit(path, *options.split(), "--memory", "2M", "--scratch", ".", "--threads", 2)
    assert resident["scratch_bytes_written"] == 0 < streamed["scratch_bytes_written"]
    assert_same_bits(streamed, resident)
    assert sorted(os.listdir()) == ["result.h5", "x.h5"]


@pytest.mark.parametrize("chunks", [(1, 64, 48), (640, 512, 1), (400, 200, 5)])
def test_any_chunking_gives_the_same_result(chunks):
    """hyperspy/hyperspy#3614. Chunks by band are too many for a cache, and are exchanged."""
    cube = exponential(3, channels=48, samples=640 * 512)[0].astype("f4").reshape(640, 512, 48)
    plain = fit(cube)
    assert_same_bits(fit(save(cube, chunks=chunks, fletcher32=True), ranks=3), plain)


@pytest.mark.parametrize("channels", [2, 5, 70, 131])
def test_scalapack_agrees_with_the_root(channels):
    k = min(channels, 4)
    x = exponential(k, channels, samples=3000)[0]
    path = save(x + np.random.default_rng(0).normal(0, 0.01, x.shape))
    options = ("-k", k, "--precision", "double", "--refine", "none", "--tolerance", 1e-12)
    root = fit(path, *options)
    for ranks in (1, 2, 3, 4):
        other = fit(path, *options, "--eigensolver", "scalapack", ranks=ranks)
        values = other["eigenvalues"]
        np.testing.assert_allclose(values, root["eigenvalues"][: len(values)], rtol=1e-10)
        for name in ("whitening", "mixing"):
            np.testing.assert_allclose(other[name], root[name], atol=1e-10)


@pytest.mark.parametrize("method", ["nonneg", "ica", "noisy"])
def test_wide_data_needs_no_covariance(method):
    x, mixing, sources = exponential(5, channels=1500, samples=4000)
    path = save((x + np.random.default_rng(0).normal(0, 0.02, x.shape)).astype("f4"))
    result = fit(path, "--method", method)
    assert (result["eigensolver"], result["mixing"].shape) == ("subspace", (1500, 5))
    assert correlations(result["sources"], sources).min() > 0.99
    assert_same_bits(fit(path, "--method", method, ranks=3), result)
    if method == "noisy":
        assert result["noise_variance"] == pytest.approx(4e-4, rel=0.01)
    else:
        values = np.linalg.svd(load(path)["x"] - x.mean(axis=0), compute_uv=False) ** 2 / len(x)
        np.testing.assert_allclose(result["eigenvalues"][:5], values[:5], rtol=1e-3)


def test_a_job_that_cannot_fit_is_refused_with_its_need():
    with h5py.File("vast.h5", "w") as file:
        file.create_dataset("long", (10**13, 10), "f4", chunks=(1000, 10))
        file.create_dataset("wide", (10**7, 10**6), "f4", chunks=(1, 1000))
        file.create_dataset("bands", (10**7, 10**6), "f4", chunks=(1000, 1))
    assert "needs 4.8e+05 GB" in refusal("fit", "vast.h5:/long", "-o", "out.h5")
    assert "even when streamed" in refusal("fit", "vast.h5:/wide", "-o", "out.h5", "--memory", "1G")
    assert "needs 4e+04 GB" in refusal("fit", "vast.h5:/bands", "-o", "out.h5")
    path = save(exponential(8, samples=1_500_000)[0].astype("f4"))
    assert "absent" in refusal("fit", path, "-o", "o.h5", "--memory", "1M", "--scratch", "absent")


@pytest.mark.parametrize("has_gaps", [False, True])
def test_applying_a_wide_noisy_model_needs_no_square_matrix(has_gaps):
    x, _, sources = exponential(3, channels=4000, samples=300)
    x = (x + np.random.default_rng(0).normal(0, 0.02, x.shape)).astype("f4")
    fit(x, "--method", "noisy", "-k", 3, "--channel-axis", 1)
    x[::3, ::50] = np.nan if has_gaps else x[::3, ::50]
    arguments = command("apply", "result.h5", save(x), "-o", "out.h5", "--threads", 1)
    done = subprocess.run(["time", "-f", "%M", *arguments], capture_output=True, check=True)
    assert 1024 * int(done.stderr.split()[-1]) < 8 * 4000**2
    assert np.isfinite(load("out.h5")["sources"]).all()
    assert correlations(load("out.h5")["sources"], sources).min() > 0.98


@pytest.mark.skipif(not os.access("/dev/shm", os.W_OK), reason="there is no tmpfs")
def test_scratch_in_memory_counts_against_the_job():
    path = save(exponential(8, samples=1_500_000)[0].astype("f4"))
    small_job = {"SLURM_MEM_PER_NODE": "30", "SLURM_JOB_ID": "1", "TMPDIR": "/dev/shm"}
    arguments = ("fit", path, "-o", "r.h5", "--memory", "10M")
    message = refusal(*arguments, "--scratch", "/dev/shm", env=os.environ | small_job)
    assert "in the job's own memory" in message
    run(*arguments, env=os.environ | small_job)
    assert load("r.h5")["scratch_bytes_written"] > 0


@large
def test_the_memory_cap_holds():
    """mne-tools/mne-python#681"""
    path = simulate("-k", 32, "--samples", 31_250_000, timeout=900)
    resident = fit(path, "--no-sources", ranks=2)
    arguments = ("fit", path, "-o", "result.h5", "--force", "--memory", "256M", "--scratch", ".")
    done = subprocess.run(
        [MPIEXEC, "-n", "2", "time", "-f", "%M", *command(*arguments, "--quiet")],
        capture_output=True,
        check=True,
    )
    assert max(map(int, done.stderr.split())) < 360e6 / 1024
    with h5py.File("result.h5") as streamed:
        assert streamed["mixing"][()].tobytes() == resident["mixing"].tobytes()
        assert streamed.attrs["input_reads"] <= 5


@large
def test_more_values_than_an_int_counts():
    """mne-tools/mne-python#3902"""
    rng = np.random.default_rng(0)
    mixing = rng.integers(0, 6, (16, 2))
    block = (rng.geometric(0.3, (1_000_003, 2)).clip(max=20) - 1) @ mixing.T
    with h5py.File("x.h5", "w") as file:
        data = file.create_dataset("x", (135 * len(block), 16), "u1")
        for i in range(135):
            data[i * len(block) : (i + 1) * len(block)] = block.astype("u1")
    subprocess.run(command("fit", "x.h5", "-o", "r.h5", "-k", 2, ranks=2), check=True)
    with h5py.File("r.h5") as result:
        assert result.attrs["samples"] * 16 == 135 * block.size > 2**31
        unmixing, offset = result["unmixing"][()], result["offset"][()]
        wanted = (block[-999:] - offset) @ unmixing.T
        np.testing.assert_allclose(result["sources"][-999:], wanted, atol=1e-4)
    assert amari(unmixing @ mixing) < 1e-4


@large
@pytest.mark.parametrize("method", ["nonneg", "ica", "noisy"])
def test_64_ranks_give_the_same_bits(method):
    data = simulate("-k", 6, "--channels", 9, "--samples", 2000000, "--noise", 0.02)
    options = ["--method", method, "-k", 6, "--restarts", 1]
    assert_same_bits(fit(data, *options, ranks=64, timeout=900), fit(data, *options))
