"""Holds contact problems as arrays."""

import os
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stiction import _core
from stiction._model import Floats, PathLike


@dataclass(frozen=True, eq=False)
class SparseMatrix:
    """A sparse matrix is in compressed rows, with SciPy's names for its parts."""

    data: Floats
    """The values of the entries."""
    indices: NDArray[np.int32]
    """The column of each entry."""
    indptr: NDArray[np.int32]
    """The index of each row's first entry, followed by the number of entries."""
    shape: tuple[int, int]
    """The numbers of rows and of columns."""

    @property
    def format(self) -> str:
        """The name of the layout, which is always "csr"."""
        return "csr"

    def toarray(self) -> Floats:
        """Returns the matrix as a dense array."""
        dense = np.zeros(self.shape)
        rows = np.repeat(np.arange(self.shape[0]), np.diff(self.indptr))
        np.add.at(dense, (rows, self.indices), self.data)
        return dense

    def to_scipy(self) -> Any:
        """Returns the matrix as a `scipy.sparse.csr_array`. SciPy must be installed."""
        from scipy.sparse import csr_array

        return csr_array((self.data, self.indices, self.indptr), shape=self.shape)


@dataclass(frozen=True, eq=False, kw_only=True)
class Problem:
    """A problem asks for v and impulses with `A v = b + J.T @ impulses` and a law on each row.

    The law relates the row's impulse to its velocity, `u = J v + e + compliance * impulses`. The
    rows are three for each contact (normal, then tangents), three for each spin (torsional, then
    rolling friction) and one for each pair of `bounds`. A matrix is a dense array, a SciPy sparse
    matrix or a `SparseMatrix`.
    """

    A: Any = None
    """The symmetric, positive definite inertia [dofs, dofs]."""
    b: ArrayLike | None = None
    """The right-hand side [dofs]."""
    J: Any = None
    """The constraint Jacobian [rows, dofs]."""
    W: Any = None
    """The Delassus matrix `J A^-1 J.T`, which the local form gives in place of A, b and J."""
    e: ArrayLike | None = None
    """The bias velocity [rows]."""
    mu: ArrayLike = ()
    """The coefficient of friction of each contact, or one for all."""
    compliance: ArrayLike | None = None
    """The compliance [rows] of normals and bounded rows."""
    guess: ArrayLike | None = None
    """The impulses [rows] to start from."""
    spin_contact: ArrayLike = ()
    """The contact whose normal impulse bounds each spin."""
    spin_mu: ArrayLike = ()
    """The coefficients of torsional and of rolling friction [spins, 2], in metres."""
    bounds: ArrayLike = ()
    """The lower and upper impulse of each bounded row. An equality has -inf and inf."""

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Reads an FCLIB file. Each contact of a planar problem gets a second tangent of zeros."""
        return cls._from_core(_core.load_fclib(os.fsencode(path)))

    @classmethod
    def _from_core(cls, arrays: dict[str, Any]) -> Self:
        for name in arrays.keys() & {"A", "J", "W"}:
            arrays[name] = SparseMatrix(*arrays[name])
        for name in ("spin_mu", "bounds"):
            arrays[name] = arrays[name].reshape(-1, 2)
        return cls(**arrays)
