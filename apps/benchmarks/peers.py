#!/usr/bin/env python3
"""One peer as a whole process: peers.py NAME INPUT.h5 OUTPUT.h5 K. It writes what Orthant does.

The peers need h5py, SciPy, Pillow, scikit-learn and python-picard.
"""

import sys
import warnings

import h5py
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating]


def fastica(x: Array, k: int, solver: str) -> tuple[Array, Array]:
    from sklearn.decomposition import FastICA

    model = FastICA(k, whiten_solver=solver, random_state=0)
    return model.fit_transform(x), model.mixing_


def nmf(x: Array, k: int) -> tuple[Array, Array]:
    from sklearn.decomposition import NMF

    model = NMF(k, random_state=0)
    return model.fit_transform(np.maximum(x, 0)), model.components_.T


def vca(x: Array, k: int) -> tuple[Array, Array]:
    """Vertex component analysis (Nascimento and Bioucas-Dias, 2005), in its projective form."""
    axes = np.linalg.eigh(x.T @ x)[1][:, -k:]
    reduced = x @ axes
    sizes = reduced @ reduced.mean(axis=0)
    points = reduced[sizes > 0] / sizes[sizes > 0, None]
    rng = np.random.default_rng(0)
    found = points.mean(axis=0)[:, None]
    chosen: list[int] = []
    for _ in range(k):
        direction = rng.normal(size=k)
        direction -= found @ np.linalg.pinv(found) @ direction
        chosen.append(int(abs(points @ direction).argmax()))
        found = points[chosen].T
    mixing = axes @ found
    return x @ np.linalg.pinv(mixing).T, mixing


def infomax(x: Array, k: int, ortho: bool) -> tuple[Array, Array]:
    from picard import picard

    whitening, rotation, sources = picard(
        x.T.astype(float), n_components=k, ortho=ortho, extended=True, random_state=0
    )
    return sources.T.astype(x.dtype), np.linalg.pinv(rotation @ whitening)


def factors(x: Array, k: int) -> tuple[Array, Array]:
    from sklearn.decomposition import FactorAnalysis

    model = FactorAnalysis(k, random_state=0)
    return model.fit_transform(x), model.components_.T


def apply(x: Array, _k: int) -> tuple[Array, Array]:
    """NumPy's form of `orthant apply result.h5`; the next three are those of other subcommands."""
    with h5py.File("result.h5") as file:
        mixing, unmixing, offset = (
            file[name][()].astype(x.dtype) for name in ("mixing", "unmixing", "offset")
        )
    return (x - offset) @ unmixing.T, mixing


def rebuild(x: Array, k: int) -> tuple[Array, Array]:
    sources, mixing = apply(x, k)
    return x - sources[:, :1] @ mixing[:, :1].T, mixing


def score(x: Array, _k: int) -> tuple[Array, Array]:
    with h5py.File("result.h5") as result, h5py.File("mix.h5") as truth:
        return x[:, :0], np.corrcoef(result["sources"][()].T, truth["truth/sources"][()].T)


def simulate(x: Array, k: int) -> tuple[Array, Array]:
    rng = np.random.default_rng()
    sources, mixing = rng.standard_exponential(x.shape, np.float32), rng.random((k, k), np.float32)
    return np.hstack([sources @ mixing.T, sources]), mixing


def read(path: str) -> Array:
    """With the channels last."""
    if path.endswith(".npy"):
        return np.load(path)
    if path.endswith(".csv"):
        return np.loadtxt(path, delimiter=",")
    if path.endswith(".wav"):
        from scipy.io import wavfile

        return wavfile.read(path)[1]
    if path.endswith(".tiff"):
        from PIL import Image, ImageSequence

        return np.stack([np.array(page) for page in ImageSequence.Iterator(Image.open(path))], -1)
    with h5py.File(path) as file:
        x = file["x"][()]
    # No peer takes gaps, so they get the usual remedy.
    return np.where(np.isnan(x), np.nanmean(x, axis=0), x) if np.isnan(x[:100]).any() else x


PEERS = {
    "fastica-eigh": lambda x, k: fastica(x, k, "eigh"),
    "fastica": lambda x, k: fastica(x, k, "svd"),
    "nmf": nmf,
    "vca": vca,
    "factors": factors,
    "apply": apply,
    "rebuild": rebuild,
    "score": score,
    "simulate": simulate,
    "read": lambda x, _k: (x[:, :0], x.sum(axis=0)),
    "picard": lambda x, k: infomax(x, k, ortho=False),
    "picard-o": lambda x, k: infomax(x, k, ortho=True),
}


def main() -> None:
    name, source, target, count = sys.argv[1:]
    x = read(source)
    flat = x.reshape(-1, x.shape[-1])
    warnings.simplefilter("ignore")
    sources, mixing = PEERS[name](flat if x.dtype.kind == "f" else flat.astype(float), int(count))
    with h5py.File(target, "w") as file:
        file["sources"], file["mixing"] = sources.reshape(*x.shape[:-1], sources.shape[-1]), mixing


if __name__ == "__main__":
    main()
