"""Contact problems as arrays."""

import os
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stiction import _core
from stiction._model import Floats, PathLike


@dataclass(frozen=True, eq=False)
class SparseMatrix:
    """Compressed rows, with SciPy's names for their parts."""

    data: Floats
    indices: NDArray[np.int32]
    indptr: NDArray[np.int32]
    shape: tuple[int, int]

    @property
    def format(self) -> str:
        return "csr"

    def toarray(self) -> Floats:
        dense = np.zeros(self.shape)
        rows = np.repeat(np.arange(self.shape[0]), np.diff(self.indptr))
        np.add.at(dense, (rows, self.indices), self.data)
        return dense

    def to_scipy(self) -> Any:
        """A `scipy.sparse.csr_array`, where SciPy is installed."""
        from scipy.sparse import csr_array

        return csr_array((self.data, self.indices, self.indptr), shape=self.shape)


@dataclass(frozen=True, eq=False, kw_only=True)
class Problem:
    """A v = b + J.T @ impulses and u = J v + e + compliance * impulses, with a law on each row.

    A matrix is an array, one of SciPy's sparse ones, or a `SparseMatrix`. The local form has
    W = J A^-1 J.T in place of A, b and J. The rows are three for each contact (normal, then
    tangents), three for each spin (torsion, then rolling) and one for each pair of `bounds`.
    """

    A: Any = None
    b: ArrayLike | None = None
    J: Any = None
    W: Any = None
    e: ArrayLike | None = None
    mu: ArrayLike = ()
    """One for each contact, or one for all."""
    compliance: ArrayLike | None = None
    guess: ArrayLike | None = None
    spin_contact: ArrayLike = ()
    """The contact whose normal impulse bounds each spin."""
    spin_mu: ArrayLike = ()
    """[spins, 2]: the coefficients of torsion and of rolling, in metres."""
    bounds: ArrayLike = ()
    """[bounded rows, 2]: the least and the most impulse. An equality has -inf and inf."""

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """From an FCLIB file. Each contact of a planar one gets a tangent that nothing moves."""
        return cls._from_core(_core.load_fclib(os.fsencode(path)))

    @classmethod
    def _from_core(cls, arrays: dict[str, Any]) -> Self:
        for name in arrays.keys() & {"A", "J", "W"}:
            arrays[name] = SparseMatrix(*arrays[name])
        for name in ("spin_mu", "bounds"):
            arrays[name] = arrays[name].reshape(-1, 2)
        return cls(**arrays)
