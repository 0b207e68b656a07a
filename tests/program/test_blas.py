"""Other builds of the BLAS, put in the place of the one that the program was linked to."""

import json
import os
from glob import glob

import pytest
from support import assert_same_bits, exponential, load, run, save


@pytest.fixture(
    params=["/usr/lib/*/openblas-openmp/libopenblas.so.0", "$MKLROOT/lib/libmkl_rt.so*"]
)
def environment(request):
    found = glob(os.path.expandvars(request.param))
    if not found:
        pytest.skip(f"there is no {request.param}")
    plain = {name: value for name, value in os.environ.items() if "NUM_THREADS" not in name}
    return plain | {"LD_PRELOAD": found[0], "MKL_THREADING_LAYER": "GNU"}


def test_threads_follow_the_user_and_leave_the_bits_alone(environment):
    path = save(exponential(40, channels=700, samples=3000)[0])
    results = []
    for threads, ranks in [(1, 0), (2, 0), (1, 2)]:
        arguments = ["fit", path, "-k", 40, "-o", "r.h5", "--force", "--json", "--refine", "none"]
        done = run(*arguments, ranks=ranks, env=environment | {"OMP_NUM_THREADS": str(threads)})
        assert json.loads(done.stdout)["threads"] == min(threads, len(os.sched_getaffinity(0)))
        results.append(load("r.h5"))
        assert_same_bits(results[-1], results[0])
