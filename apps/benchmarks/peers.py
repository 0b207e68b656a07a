#!/usr/bin/env python3
"""One peer as a whole process: peers.py NAME INPUT.h5 OUTPUT.h5 K. It writes what Orthant does."""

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


def infomax(x: Array, k: int, ortho: bool) -> tuple[Array, Array]:
    from picard import picard

    whitening, rotation, sources = picard(
        x.T.astype(float), n_components=k, ortho=ortho, extended=True, random_state=0
    )
    return sources.T.astype(x.dtype), np.linalg.pinv(rotation @ whitening)


PEERS = {
    "fastica-eigh": lambda x, k: fastica(x, k, "eigh"),
    "fastica": lambda x, k: fastica(x, k, "svd"),
    "nmf": nmf,
    "picard": lambda x, k: infomax(x, k, ortho=False),
    "picard-o": lambda x, k: infomax(x, k, ortho=True),
}


def main() -> None:
    name, source, target, count = sys.argv[1:]
    with h5py.File(source) as file:
        x = file["x"][()]
    flat = x.reshape(-1, x.shape[-1])
    warnings.simplefilter("ignore")
    sources, mixing = PEERS[name](flat if x.dtype.kind == "f" else flat.astype(float), int(count))
    with h5py.File(target, "w") as file:
        file["sources"], file["mixing"] = sources.reshape(*x.shape[:-1], -1), mixing


if __name__ == "__main__":
    main()
