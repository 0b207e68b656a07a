"""Running the program, and judging its files with NumPy alone."""

import json
import os
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = os.environ.get("ORTHANT", str(ROOT / "build" / "orthant"))
MPIEXEC = os.environ.get("MPIEXEC", "mpirun")
large = pytest.mark.skipif(
    "ORTHANT_LARGE_TESTS" not in os.environ, reason="set ORTHANT_LARGE_TESTS=1"
)


def command(*arguments, ranks=0):
    """With no ranks, the program runs without a launcher."""
    launcher = [MPIEXEC, "-n", str(ranks)] if ranks else []
    return [*launcher, PROGRAM, *map(str, arguments)]


def run(*arguments, ranks=0, status=0, timeout=120, **options):
    done = subprocess.run(
        command(*arguments, ranks=ranks),
        capture_output=True,
        text=True,
        errors="replace",
        timeout=timeout,
        check=False,
        **options,
    )
    assert status in (None, done.returncode), done.stderr
    return done


def refusal(*arguments, ranks=0, status=2, **options):
    """The one message of a run that must fail and leave nothing behind."""
    before = set(os.listdir())
    done = run(*arguments, ranks=ranks, status=status, timeout=30, **options)
    messages = [line for line in done.stderr.splitlines() if line.startswith("orthant:")]
    assert len(messages) == 1, done.stderr
    assert "HDF5-DIAG" not in done.stderr
    assert set(os.listdir()) == before
    return messages[0]


def load(path):
    """A file's datasets by path, and its root attributes."""
    with h5py.File(path) as file:
        content = dict(file.attrs)
        file.visititems(
            lambda name, item: (
                content.update({name: item[()]}) if isinstance(item, h5py.Dataset) else None
            )
        )
    return content


def save(x, path="x.h5", **options):
    with h5py.File(path, "w") as file:
        file.create_dataset("x", data=x, **options)
    return path


def fit(data, *options, **how):
    """Fits an array or a file into result.h5, and returns that file's content."""
    path = save(data) if isinstance(data, np.ndarray) else data
    run("fit", path, "-o", "result.h5", "--force", *options, **how)
    return load("result.h5")


def simulate(*options, path="mix.h5", **how):
    run("simulate", "-o", path, "--force", *options, **how)
    return path


def score(truth, result="result.h5"):
    return json.loads(run("score", result, truth, "--json").stdout)


def shared(name):
    path = Path(os.environ.get("ORTHANT_TEST_DATA", "/nonexistent")) / name
    if not path.exists():
        pytest.skip(f"{name} is not under ORTHANT_TEST_DATA")
    return path


def mix(sources, channels=None, seed=0):
    """Observations, and a mixing matrix with condition number 3 and unequal columns."""
    rng = np.random.default_rng(seed)
    k = sources.shape[-1]
    left = np.linalg.qr(rng.normal(size=(channels or k, k)))[0]
    right = np.linalg.qr(rng.normal(size=(k, k)))[0]
    mixing = left * np.geomspace(1, 1 / 3, k) @ right
    return sources @ mixing.T, mixing


def exponential(k=4, channels=None, samples=20000, seed=0):
    sources = np.random.default_rng(seed + 1000).exponential(size=(samples, k))
    return (*mix(sources, channels, seed), sources)


def noisy_mixture(kind, k, channels, samples, noise=0.3):
    rng, shape = np.random.default_rng(7), (samples, k)
    sources = {
        "laplace": rng.laplace(0, 0.5**0.5, shape),
        "exponential": rng.exponential(size=shape),
        "gaussian": rng.normal(size=shape),
        "binary": rng.choice([-1.0, 1.0], shape),
    }[kind]
    x, mixing = mix(sources, channels)
    return x + rng.normal(0, noise, x.shape), mixing, sources


def fastica(x, k=None):
    """The unmixing matrix of symmetric FastICA with tanh: the peer that others are judged by."""
    x = x.reshape(-1, x.shape[-1]).astype(float)
    values, vectors = np.linalg.eigh(np.cov(x.T))
    k = k or len(values)
    whitening = (vectors[:, -k:] / np.sqrt(values[-k:])).T
    z, w = (x - x.mean(axis=0)) @ whitening.T, np.eye(k)
    for _ in range(200):
        g = np.tanh(z @ w.T)
        left, _, right = np.linalg.svd(g.T @ z / len(z) - (1 - g**2).mean(axis=0)[:, None] * w)
        w, earlier = left @ right, w
        if abs((w * earlier).sum(axis=1)).min() > 1 - 1e-8:
            break
    return w @ whitening


def correlations(estimates, truth):
    """Signed, for each true source with its best match."""
    a, b = (v.reshape(-1, v.shape[-1]).astype(float) for v in (estimates, truth))
    valid = np.isfinite(a).all(axis=1)
    matrix = np.corrcoef(b[valid].T, a[valid].T)[: b.shape[1], b.shape[1] :]
    return matrix[linear_sum_assignment(-abs(matrix))]


def amari(transfer):
    size, k = abs(transfer), len(transfer)
    excess = sum((size.sum(axis) / size.max(axis) - 1).sum() for axis in (0, 1))
    return excess / (2 * k * (k - 1))


def assert_same_bits(a, b, names=("mixing", "unmixing", "offset", "sources", "history/objective")):
    for name in names:
        assert a[name].tobytes() == b[name].tobytes(), name
