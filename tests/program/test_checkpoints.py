"""Fits that are stopped, killed or starved of disk, and then resumed."""

import os
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
from support import (
    amari,
    assert_same_bits,
    command,
    exponential,
    fit,
    large,
    load,
    refusal,
    run,
    save,
    simulate,
)

# The data, and the options of a fit that takes about half a second.
FITS = {
    "nonneg": ("-k 24 --samples 500000 --noise 0.02", "--restarts 2"),
    "ica": ("-k 24 --samples 600000 --distribution laplace,uniform", "--method ica"),
    "noisy": ("-k 5 --channels 9 --samples 400000 --noise 0.2", "--method noisy -k 5"),
    "gradient": (
        "-k 8 --samples 100000",
        "--optimizer gradient --max-iterations 1500 --tolerance 0",
    ),
    "em": (
        "-k 3 --channels 5 --samples 40000 --noise 0.1 --distribution laplace",
        "--method noisy -k 3 --optimizer em --max-iterations 300",
    ),
}
WAYS = ["usr1", "term", "time limit", "kill", "kill in checkpoint", "kill in output"]
CHECKPOINT = Path("result.h5.ckpt")


def ranks_of(launcher, count):
    """The ranks' process ids, once they all handle signals."""

    def catches_signals(pid):
        status = dict(
            line.split(":\t", 1)
            for line in Path(f"/proc/{pid}/status").read_text().splitlines()
            if ":\t" in line
        )
        return status["Name"] == "orthant" and int(status["SigCgt"], 16) >> (signal.SIGUSR1 - 1) & 1

    while launcher.poll() is None:
        try:
            lists = Path(f"/proc/{launcher.pid}/task").glob("*/children")
            ranks = [
                int(pid)
                for path in lists
                for pid in path.read_text().split()
                if catches_signals(pid)
            ]
        except OSError:
            continue
        if len(ranks) == count:
            return sorted(ranks)
        time.sleep(0.002)
    return []


def is_running(pid):
    try:
        return "State:\tZ" not in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return False


def is_writing_output():
    return any(path.stat().st_size > 0 for path in Path().glob("orthant-*-path.partial"))


def interrupt(arguments, way, ranks, seconds, rng):
    """Returns the exit status. The moment is a random one within `seconds`."""
    moment = rng.uniform(0, seconds)
    extra = {
        "time limit": ["--time-limit", moment],
        "kill in checkpoint": ["--checkpoint-interval", 0],
    }
    extra = extra.get(way, ["--checkpoint-interval", 0.05])
    with subprocess.Popen(
        command(*arguments, *extra, ranks=ranks), stderr=subprocess.DEVNULL
    ) as launcher:
        try:
            pids = ranks_of(launcher, ranks) if way != "time limit" else []
            time.sleep(moment if way != "kill in output" and pids else 0)
            wait_for = {
                "kill in checkpoint": lambda: any(Path().glob("orthant-*-checkpoint.partial")),
                "kill in output": is_writing_output,
            }
            while way in wait_for and launcher.poll() is None and not wait_for[way]():
                pass
            # A signal may reach a single rank. The root writes the checkpoints.
            number = {"usr1": signal.SIGUSR1, "term": signal.SIGTERM}.get(way, signal.SIGKILL)
            if pids and launcher.poll() is None:
                os.kill(pids[0] if way == "kill in checkpoint" else rng.choice(pids), number)
        except (ProcessLookupError, FileNotFoundError):
            pass  # it has just finished
        try:
            return launcher.wait(timeout=60)
        except subprocess.TimeoutExpired:
            # After a rank is killed, Open MPI 4's mpirun can deadlock in PMIx_server_finalize.
            if not way.startswith("kill") or not pids or any(map(is_running, pids)):
                raise
            return None
        finally:
            launcher.kill()


def trials(name, ways, seed):
    """Returns how many of the runs were cut short."""
    recipe, options = FITS[name]
    arguments = ["fit", simulate(*recipe.split()), "-o", "result.h5", *options.split()]
    status = run(*arguments, ranks=2, status=None).returncode
    assert status in (0, 3)
    whole, rng, cut_short = load("result.h5"), np.random.default_rng(seed), 0
    for way in ways:
        os.remove("result.h5")
        first, second = rng.permutation([1, 2, 3])[:2]
        ended = interrupt(arguments, way, first, 0.8 * whole["seconds"], rng)
        if not way.startswith("kill"):
            assert (ended, CHECKPOINT.exists()) in [(75, True), (status, False)], way
            assert os.path.exists("result.h5") == (ended != 75)
        if not os.path.exists("result.h5"):
            cut_short += 1
            run(*arguments, ranks=second, status=status)
            assert sorted(os.listdir()) == ["mix.h5", "result.h5"], way
        resumed = load("result.h5")
        assert_same_bits(resumed, whole)
        assert_same_bits(resumed, whole, [n for n in ("history/passes", "stability") if n in whole])
        CHECKPOINT.unlink(missing_ok=True)
    return cut_short


@pytest.mark.parametrize("number", range(len(FITS)), ids=list(FITS))
def test_15_a_stopped_or_killed_run_ends_as_a_whole_one(number):
    assert trials(list(FITS)[number], ["usr1", WAYS[1 + number], WAYS[-1 - number]], number) > 0


@large
@pytest.mark.parametrize("name", FITS)
def test_a_hundred_interruptions(name):
    cut_short = trials(name, [WAYS[i % len(WAYS)] for i in range(100)], seed=100)
    print(f"{name}: {cut_short} of 100 runs were cut short")
    assert cut_short > 50


SLOW = ["--optimizer", "gradient", "--tolerance", 0, "--max-iterations", 4000]


def stopped_fit(*options):
    """Leaves a checkpoint of the whole search, and returns the command."""
    arguments = ["fit", save(exponential(samples=200000)[0]), "-o", "result.h5", *options]

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    message = run(*arguments, status=1, preexec_fn=small_disk).stderr.splitlines()[-1]
    assert "result.h5: " in message and "File too large" in message and str(CHECKPOINT) in message
    assert sorted(os.listdir()) == [str(CHECKPOINT), "x.h5"]
    return arguments


def test_a_full_disk_leaves_a_checkpoint_that_spares_the_search():
    arguments = stopped_fit("--refine", "none", "--checkpoint-interval", 0)
    assert CHECKPOINT.stat().st_size < 50_000
    log = run(*arguments, ranks=2).stderr
    assert "resuming from" in log and "rotation," not in log
    resumed = load("result.h5")
    assert_same_bits(resumed, fit("x.h5", "--refine", "none"))


def test_a_checkpoint_that_cannot_be_written_keeps_the_last():
    arguments = stopped_fit()
    before = CHECKPOINT.read_bytes()

    def tiny_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    assert "not saved" in refusal(*arguments, "--time-limit", 0, status=1, preexec_fn=tiny_disk)
    assert CHECKPOINT.read_bytes() == before


@pytest.mark.parametrize("ranks", [0, 3])
def test_other_options_or_data_are_refused_by_name(ranks):
    arguments = stopped_fit("--seed", 1)[:-2]
    x = load("x.h5")["x"]
    assert "--seed was 1, and is 0 now" in refusal(*arguments, "--force", ranks=ranks)
    arguments += ["--seed", 1]
    assert "--method was nonneg, and is ica" in refusal(*arguments, "--method", "ica", ranks=ranks)
    assert "--channels was not given" in refusal(*arguments, "--channels", "0-2", ranks=ranks)
    changed = x.copy()
    changed[-1, 2] += 0.01
    for data, difference in [
        (x[:-1], "was 200000 samples of 4 channels, and is 199999"),
        (x + 1, "the data's checksum at its start"),
        (changed, "mean in channel 2"),
        (np.vstack([x[:100], x[:99:-1]]), "the data's checksum was"),
    ]:
        save(data)
        assert difference in refusal(*arguments, ranks=ranks)
    # The same values may come from elsewhere.
    arguments[1] = save(x, "moved.h5", chunks=(1000, 4))
    assert "resuming from" in run(*arguments, ranks=ranks).stderr


def test_another_file_is_never_taken_for_a_checkpoint():
    arguments = stopped_fit()
    shutil.copy("x.h5", "precious.h5")
    for path, cause in [
        ("precious.h5", "not a checkpoint"),
        ("x.h5", "also an input"),
        ("result.h5", "also an input or the output"),
        ("no/c", "cannot be written"),
    ]:
        assert cause in refusal(*arguments, "--checkpoint", path)
    with h5py.File(CHECKPOINT, "r") as file:
        place = file["position"].id.get_chunk_info(0).byte_offset
    whole = CHECKPOINT.read_bytes()
    for damaged in (whole[:3000], whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :]):
        CHECKPOINT.write_bytes(damaged)
        assert "damaged" in refusal(*arguments, ranks=2)


def test_another_program_goes_on_from_the_estimate():
    arguments = stopped_fit("--refine", "none", "--init", "random")
    with h5py.File(CHECKPOINT, "r+") as file:
        file.attrs["program"] = "another"
    assert "from its estimate" in run(*arguments).stderr
    resumed = load("result.h5")
    fresh = fit("x.h5", *arguments[4:])
    assert amari(resumed["unmixing"] @ fresh["mixing"]) < 1e-4
    assert resumed["history/objective"][0] < 1e-3 * fresh["history/objective"][0]


def test_a_chain_of_runs_ends_however_short_their_limit():
    arguments = ["fit", save(exponential()[0]), "-o", "result.h5", "--checkpoint", "c", *SLOW]
    statuses = [run(*arguments, "--time-limit", 0, status=75).returncode]
    while statuses[-1] == 75 and len(statuses) < 500:
        statuses.append(run(*arguments, "--time-limit", 0.02, status=None).returncode)
    assert statuses[-1] == 3 and not os.path.exists("c")
    assert_same_bits(load("result.h5"), fit("x.h5", *SLOW, status=3))
