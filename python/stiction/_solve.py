"""Solves a single contact problem, outside any batch."""

from dataclasses import dataclass, replace
from typing import Any, Literal, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stiction import _core
from stiction._model import Floats
from stiction._operands import check_names
from stiction._problem import Problem

_DENSE, _TRIPLETS, _COMPRESSED_ROWS = range(3)


class SolveOptions(TypedDict, total=False):
    """These options control `solve`. None leaves the choice to the library."""

    solver: str | None
    """The solver. Here the default, "auto", is a portfolio of methods that take turns."""
    cone: Literal["exact", "convex"] | None
    """The friction model: Coulomb's law, or its convex relaxation."""
    penalty: Literal["adaptive", "fixed"] | None
    """The penalty of "subadmm"."""
    complementarity: Literal["fischer-burmeister", "minimum-map"] | None
    """The complementarity function of "newton"."""
    measure: Literal["residual", "error"] | None
    """The attribute of the solution to which the tolerance applies."""
    tolerance: float | None
    """The tolerance, which is 1e-8 by default. With 0, every iteration runs."""
    iterations: int | None
    """The largest number of iterations. With a time limit, there is no cap by default."""
    time_limit: float | None
    """The time limit, in seconds of wall-clock time."""


@dataclass(frozen=True, eq=False)
class History:
    """A history samples a solve from the guess to the solution. A long one skips iterations."""

    iteration: NDArray[np.int64]
    """The iteration of each sample."""
    seconds: Floats
    """The time of each sample since the start of the solve."""
    residual: Floats
    """The residual at each sample, in m/s."""
    error: Floats
    """FCLIB's relative error at each sample."""


@dataclass(frozen=True, eq=False)
class Solution:
    """A solution holds the result of `solve`, whether or not it converged."""

    impulses: Floats
    """The impulse of each row."""
    speeds: Floats
    """The velocity u of each row."""
    velocities: Floats
    """The velocities v, which are empty for the local form."""
    converged: bool
    """Whether the solve met the tolerance."""
    iterations: int
    """The number of iterations that were taken."""
    seconds: float
    """The duration of the solve."""
    residual: float
    """The largest violation of any row's law, in m/s."""
    error: float
    """FCLIB's relative error."""
    solver: str
    """The solver that was used."""
    cone: str
    """The friction model that was used."""
    history: History
    """The progress of the solve."""


def _numbers(name: str, given: Any, dtype: type[np.generic]) -> NDArray[Any]:
    array = np.asarray(given)
    if array.size and array.dtype.kind not in ("iu" if dtype is np.int32 else "biuf"):
        wanted = "integers" if dtype is np.int32 else "real numbers"
        raise TypeError(f"{name} must hold {wanted}, not {array.dtype}")
    converted = np.asarray(array, dtype, order="C")
    if dtype is np.int32 and not np.array_equal(converted, array):
        raise ValueError(f"{name} has an index beyond 32 bits")
    return converted


class _Arguments:
    """Collects the binding's arguments, and keeps alive the arrays whose addresses they hold."""

    def __init__(self) -> None:
        self.members: dict[str, Any] = {}
        self._alive: list[NDArray[Any]] = []

    def address(
        self, name: str, given: Any, shape: tuple[int, ...], dtype: type[np.generic] = np.float64
    ) -> int:
        array = _numbers(name, given, dtype)
        if array.shape != shape and (array.size or 0 not in shape):
            raise ValueError(f"{name} must have the shape {shape}, not {array.shape}")
        self._alive.append(array)
        return array.ctypes.data

    def add(
        self, name: str, given: Any, shape: tuple[int, ...], dtype: type[np.generic] = np.float64
    ) -> None:
        if given is not None:
            self.members[name] = self.address(name, given, shape, dtype)

    def add_matrix(self, name: str, matrix: Any, shape: tuple[int, int]) -> None:
        if _shape_of(name, matrix) != shape:
            raise ValueError(f"{name} must have the shape {shape}, not {_shape_of(name, matrix)}")
        if getattr(matrix, "format", None) == "csr":
            layout, values, rows, columns = (
                _COMPRESSED_ROWS,
                matrix.data,
                matrix.indptr,
                matrix.indices,
            )
        elif hasattr(matrix, "tocoo"):
            triplets = matrix.tocoo()
            layout, values, rows, columns = _TRIPLETS, triplets.data, triplets.row, triplets.col
        else:
            dense = self.address(name, matrix, shape)
            self.members[name] = (_DENSE, *shape, shape[0] * shape[1], dense, 0, 0)
            return
        count = len(values)
        starts = count if layout == _TRIPLETS else shape[0] + 1
        self.members[name] = (
            *(layout, *shape, count),
            self.address(name, values, (count,)),
            self.address(f"{name}'s rows", rows, (starts,), np.int32),
            self.address(f"{name}'s columns", columns, (count,), np.int32),
        )


def _shape_of(name: str, matrix: Any) -> tuple[int, ...]:
    shape: tuple[int, ...] = np.shape(matrix)
    if len(shape) != 2:
        raise ValueError(f"{name} must be a matrix, not of the shape {shape}")
    return shape


def _add_laws(arguments: _Arguments, problem: Problem, rows: int) -> None:
    spins, bounded = np.size(problem.spin_contact), np.size(problem.bounds) // 2
    arguments.add("spin_contact", problem.spin_contact, (spins,), np.int32)
    arguments.add("spin_mu", problem.spin_mu, (spins, 2))
    arguments.add("bounds", problem.bounds, (max(bounded, min(np.size(problem.bounds), 1)), 2))
    contacts, spare = divmod(rows - 3 * spins - bounded, 3)
    if contacts < 0 or spare:
        raise ValueError(
            f"{rows} rows are not three for each contact, three for each of {spins} spins "
            f"and {bounded} bounded rows"
        )
    mu = np.full(contacts, problem.mu) if np.ndim(problem.mu) == 0 else problem.mu
    arguments.add("mu", mu, (contacts,))
    arguments.members.update(contacts=contacts, spins=spins, bounded_rows=bounded)
    for name in ("e", "compliance", "guess"):
        arguments.add(name, getattr(problem, name), (rows,))


def _to_core(problem: Problem) -> _Arguments:
    arguments = _Arguments()
    given = [part is not None for part in (problem.A, problem.b, problem.J)]
    if given != 3 * [problem.W is None]:
        raise ValueError("a problem has A, b and J, or else W alone")
    if problem.W is None:
        rows, dofs = _shape_of("J", problem.J)[0], _shape_of("A", problem.A)[0]
        arguments.add_matrix("A", problem.A, (dofs, dofs))
        arguments.add_matrix("J", problem.J, (rows, dofs))
        arguments.add("b", problem.b, (dofs,))
    else:
        rows = _shape_of("W", problem.W)[0]
        arguments.add_matrix("W", problem.W, (rows, rows))
    _add_laws(arguments, problem, rows)
    return arguments


def solve(
    A: Problem | Any,
    b: ArrayLike | None = None,
    J: Any = None,
    e: ArrayLike | None = None,
    mu: ArrayLike | None = None,
    *,
    guess: ArrayLike | None = None,
    **options: Unpack[SolveOptions],
) -> Solution:
    """Solves the problem `(A, b, J, e, mu)`, or a `Problem` that is given alone.

    The solve starts from the impulses `guess`. It raises nothing if it misses the tolerance, so
    check `converged`.
    """
    check_names(options, ["guess", *SolveOptions.__annotations__])
    if not isinstance(A, Problem):
        problem = Problem(A=A, b=b, J=J, e=e, mu=() if mu is None else mu)
    elif all(part is None for part in (b, J, e, mu)):
        problem = A
    else:
        raise TypeError("a Problem has its own b, J, e and mu; dataclasses.replace() changes them")
    arguments = _to_core(problem if guess is None else replace(problem, guess=guess))
    found, history = _core.solve(arguments.members, dict(options))
    return Solution(**found, history=History(*history))
