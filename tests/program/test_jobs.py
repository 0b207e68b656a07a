"""The scripts in jobs/, under a SLURM of one node that the tests start for themselves."""

import json
import os
import shutil
import socket
import subprocess
import time
from pathlib import Path

import pytest
from support import (
    PROGRAM,
    ROOT,
    assert_same_bits,
    exponential,
    fit,
    load,
    refusal,
    run,
    save,
    simulate,
)

SLOW = ["--optimizer", "gradient", "--tolerance", "0", "--max-iterations", "12000"]


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, [path.read_text() for path in Path().glob("*.out")]
        time.sleep(0.05)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Slurm:
    def __init__(self, folder):
        self.environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("SLURM", "SBATCH"))
        }
        self.environment |= {
            "SLURM_CONF": f"{folder}/slurm.conf",
            "ORTHANT": PROGRAM,
            "PATH": os.environ["PATH"] + ":/usr/sbin",
        }
        self.folder, self.daemons = folder, []

    def __call__(self, *words):
        done = subprocess.run(
            words, env=self.environment, capture_output=True, text=True, timeout=60, check=False
        )
        return done.stdout.strip()

    def launch(self, *words):
        with open(self.folder / f"{words[0]}.log", "w") as log:
            self.daemons.append(
                subprocess.Popen(
                    words, env=self.environment, stdout=log, stderr=log, cwd=self.folder
                )
            )

    def start(self):
        folder, host = self.folder, socket.gethostname().split(".")[0]
        (folder / "slurm.conf").write_text(f"""
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={free_port()}
SlurmdPort={free_port()}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=root
AuthInfo=socket={folder}/munge.socket,cred_expire=5
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=1,batch_sched_delay=0
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
NodeName={host} NodeAddr=127.0.0.1 CPUs=2
PartitionName=test Nodes=ALL Default=YES State=UP
""")
        for name in ("state", "spool"):
            (folder / name).mkdir()
        self("mungekey", "-c", "-k", f"{folder}/munge.key")
        files = {"key-file": "key", "socket": "socket", "pid-file": "pid", "seed-file": "seed"}
        self.launch(
            "munged",
            "-F",
            "-f",
            *(f"--{option}={folder}/munge.{name}" for option, name in files.items()),
        )
        wait_until((folder / "munge.socket").exists)
        self.launch("slurmctld", "-D")
        self.launch("slurmd", "-D")
        wait_until(lambda: self("sinfo", "-h", "-o", "%t") == "idle")

    def stop(self):
        if len(self.daemons) == 3:
            self("scancel", "--partition=test")
        for daemon in reversed(self.daemons):
            daemon.terminate()
            daemon.wait(timeout=30)

    def submit(self, script, *arguments, options=()):
        job = self("sbatch", "--parsable", *options, ROOT / "jobs" / script, *arguments)
        assert job.isdigit()
        return job

    def finish(self, job):
        """Waits for the job, and returns its tasks' exit statuses."""
        wait_until(lambda: not self("squeue", "-h", "-j", job))
        words = self("scontrol", "show", "job", job).split()
        return {word.split("=")[1].split(":")[0] for word in words if word.startswith("ExitCode=")}


@pytest.fixture(scope="module")
def slurm(tmp_path_factory):
    if os.geteuid() != 0 or not shutil.which("slurmctld", path=os.environ["PATH"] + ":/usr/sbin"):
        pytest.skip("needs root, and Debian's slurmctld, slurmd, slurm-client and munge")
    cluster = Slurm(tmp_path_factory.mktemp("slurm"))
    try:
        cluster.start()
        yield cluster
    finally:
        cluster.stop()


@pytest.fixture(autouse=True)
def _in_a_folder_with_spaces(_in_own_folder, monkeypatch):
    os.mkdir("my scans")
    monkeypatch.chdir("my scans")


def log_of(job):
    path = Path(f"slurm-{job}.out")
    return path.read_text() if path.exists() else ""


@pytest.mark.parametrize(
    ("script", "team"),
    [("mpi.sbatch", "2 ranks x 1 thread"), ("hybrid.sbatch", "1 rank x 2 threads")],
)
def test_one_fit(slurm, script, team):
    data = save(exponential()[0], "it's $a scan.h5")
    job = slurm.submit(script, data, "-o", "a result.h5")
    assert slurm.finish(job) == {"0"}, log_of(job)
    assert team in log_of(job)
    assert_same_bits(load("a result.h5"), fit(data))


def test_a_signalled_job_requeues_itself_and_a_cancelled_one_saves(slurm):
    data = save(exponential(samples=400000)[0], "a scan.h5")
    job = slurm.submit("requeue.sbatch", data, "-o", "a result.h5", *SLOW)
    wait_until(lambda: "gradient rule" in log_of(job))
    slurm("scancel", "--signal=USR1", job)
    wait_until(lambda: "Requeueing" in log_of(job))
    wait_until(lambda: log_of(job).count("gradient rule") == 2)
    assert "resuming from a result.h5.ckpt" in log_of(job)

    slurm("scancel", job)
    slurm.finish(job)
    assert log_of(job).count("stopped by a signal") == 2 and log_of(job).count("Requeueing") == 1
    job = slurm.submit("mpi.sbatch", data, "-o", "a result.h5", *SLOW, options=["--ntasks=1"])
    assert slurm.finish(job) == {"3"}
    assert "resuming from" in log_of(job)
    assert_same_bits(load("a result.h5"), fit(data, *SLOW, status=3))


def test_an_array_fits_every_file_once(slurm):
    files = [save(exponential(seed=seed)[0], f"scan {seed}.h5") for seed in range(3)]
    arguments = ["the results", *files, "--", "-k", "4"]
    assert slurm.finish(slurm.submit("array.sbatch", *arguments, options=["--array=1-2"])) == {"0"}
    for seed, data in enumerate(files):
        assert_same_bits(load(f"the results/scan {seed}.result.h5"), fit(data, "-k", 4))
    job = slurm.submit("array.sbatch", "out", files[0], "other/" + files[0], options=["--array=0"])
    assert slurm.finish(job) == {"2"}


def test_a_scaling_study_prints_its_table(slurm):
    job = slurm.submit("scaling.sbatch", simulate("--samples", 1000000, path="a mix.h5"))
    assert slurm.finish(job) == {"0"}, log_of(job)
    head, *rows = (line.split() for line in log_of(job).splitlines())
    assert head == "ranks read passes reduction root write total efficiency".split()
    assert [row[0] for row in rows] == ["1", "2"]
    for row in rows:
        assert 0 < float(row[6]) == pytest.approx(sum(map(float, row[1:6])), abs=0.03)
    assert sorted(os.listdir()) == ["a mix.h5", f"slurm-{job}.out"]


def test_a_dry_run_foretells_whether_a_fit_streams():
    data = simulate("-k", 16, "--samples", 1500000)
    for memory, holds in [("20M", False), ("200M", True)]:
        plan = json.loads(run("fit", data, "--dry-run", "--json", "--memory", memory).stdout)
        assert [layout["ranks"] for layout in plan["layouts"]] == [1, 4]
        assert plan["layouts"][0]["holds"] == holds
        assert (fit(data, "--memory", memory)["scratch_bytes_written"] == 0) == holds
    assert plan["output_bytes"] == pytest.approx(os.path.getsize("result.h5"), rel=0.03)
    assert "on 3 ranks" in run("fit", data, "-o", "new.h5", "--dry-run", ranks=3).stdout.lower()
    assert sorted(os.listdir()) == ["mix.h5", "result.h5"]
    assert "exists already" in refusal("fit", data, "-o", "result.h5", "--dry-run")


def test_the_summary_accounts_for_the_time():
    done = run("fit", simulate("--samples", 300000), "-o", "result.h5", "--json", ranks=3)
    summary = json.loads(done.stdout)
    assert list(summary["time"]) == ["read", "passes", "reduction", "root", "write"]
    assert min(summary["time"].values()) > 0
    assert summary["seconds"] < sum(summary["time"].values())
    assert all(0 <= share <= 2 for share in summary["imbalance"].values())
    assert "time: read" in done.stderr and "imbalance" in done.stderr


def test_options_come_from_a_file_unless_given():
    Path("fit.toml").write_text('# a comment\nmethod = "ica"\nsources = 2\nno-sources = true\n')
    result = fit(exponential()[0], "--config", "fit.toml", "-k", 3)
    assert (result["method"], result["mixing"].shape, "sources" in result) == ("ica", (4, 3), False)
    sections = "[fit]\nchannels = 0-1,3\n[apply]\nprecision = 'double'\n[report]\nforce = true\n"
    Path("fit.toml").write_text(sections)
    result = fit("x.h5", "--config", "fit.toml")
    assert (list(result["channels_used"]), result["sources"].dtype) == ([1, 1, 0, 1], "f4")
    assert "exists already" in refusal("fit", "x.h5", "-o", "result.h5", "--config", "fit.toml")
    Path("fit.toml").write_text("sorces = 2\n")
    assert "sorces" in refusal("fit", "x.h5", "-o", "new.h5", "--config", "fit.toml", ranks=2)
    assert "CPUs only" in refusal("fit", "x.h5", "-o", "new.h5", "--device", "cuda")
