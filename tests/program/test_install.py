"""An installed copy works away from the checkout."""

import subprocess
from pathlib import Path

from support import MPIEXEC, PROGRAM, ROOT


def call(*arguments):
    return subprocess.run(arguments, check=True, text=True, stdout=subprocess.PIPE).stdout


def test_program_runs_and_library_links(tmp_path):
    call("cmake", "--install", Path(PROGRAM).parent, "--prefix", tmp_path / "prefix")
    call("prefix/bin/orthant", "simulate", "-o", "mix.h5")
    call(MPIEXEC, "-n", "2", "prefix/bin/orthant", "fit", "mix.h5", "-o", "result.h5")
    call("cmake", ROOT / "tests/consumer", "-Bapp", f"-DCMAKE_PREFIX_PATH={tmp_path}/prefix")
    call("cmake", "--build", "app")
    ratios = sorted(map(float, call(MPIEXEC, "-n", "2", "app/consumer").split()))
    assert abs(ratios[0] - 0.5) < 0.02
    assert abs(ratios[1] - 3) < 0.1
