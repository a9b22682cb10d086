"""`stiction solve`, on FCLIB files that h5py writes, judged by an error computed here."""

import os

import h5py
import numpy as np
import pytest

STORAGES = ("rows", "columns", "triplets")


def matrix_sets(dense, storage):
    outer, inner = np.nonzero(dense if storage == "rows" else dense.T)
    values = dense[outer, inner] if storage == "rows" else dense[inner, outer]
    lines = dense.shape[storage != "rows"]
    starts = outer if storage == "triplets" else np.searchsorted(outer, np.arange(lines + 1))
    nz = {"rows": -2, "columns": -1, "triplets": len(values)}[storage]
    whole = {"m": [len(dense)], "n": [dense.shape[1]], "nz": [nz], "p": starts, "i": inner}
    return {"x": values, "nzmax": [999], **{k: np.array(v, np.int32) for k, v in whole.items()}}


class Contacts:
    """Bodies on redundant contacts in random directions, built from a known solution."""

    def __init__(self, count=12, dimension=3, seed=0, mass=1.0):
        rng = np.random.default_rng(seed)
        self.dimension, dofs = dimension, 2 * count
        self.mu = rng.uniform(0.1, 0.7, count)
        self.H = rng.normal(size=(dofs, dimension * count))
        self.H *= np.repeat(
            rng.random((dofs, count)) < 4 / dofs + np.eye(dofs, count), dimension, 1
        )
        coupling = np.diag(rng.uniform(0, 0.4, dofs - 1), 1)
        self.M = mass * (np.diag(rng.uniform(1, 9, dofs)) + coupling + coupling.T)
        heading = rng.normal(size=(count, dimension - 1))
        heading /= np.linalg.norm(heading, axis=1, keepdims=True)
        apart, sticks, slides = np.eye(3)[np.arange(count) % 3].T[..., None]
        r = mass * np.hstack([1 - apart, -self.mu[:, None] * heading * (slides + sticks / 2)])
        u, v = np.hstack([apart, heading * (1 - sticks)]), rng.normal(size=dofs)
        self.f, self.w = self.M @ v - self.H @ r.ravel(), u.ravel() - self.H.T @ v
        self.W = self.H.T @ np.linalg.solve(self.M, self.H)
        self.q = self.H.T @ np.linalg.solve(self.M, self.f) + self.w

    def sets(self, form, storage="rows"):
        matrices, vectors = {"local": ("W", "q"), "global": ("MH", "fw")}[form]
        sets = {"spacedim": [self.dimension]}
        sets |= {f"vectors/{name}": getattr(self, name) for name in (*vectors, "mu")}
        for name in matrices:
            parts = matrix_sets(getattr(self, name), storage)
            sets |= {f"{name}/{part}": values for part, values in parts.items()}
        return {f"fclib_{form}/{name}": values for name, values in sets.items()}

    def error(self, reactions):
        r = reactions.reshape(-1, self.dimension)
        u = (self.W @ reactions + self.q).reshape(r.shape)
        u[:, 0] += self.mu * np.linalg.norm(u[:, 1:], axis=1)
        z = r - u
        slip = np.linalg.norm(z[:, 1:], axis=1)
        normal = np.maximum(z[:, 0] + self.mu * slip, 0) / (1 + self.mu**2)
        edge = np.column_stack([normal, z[:, 1:] * (self.mu * normal / (slip + 1e-300))[:, None]])
        nearest = np.where((slip <= self.mu * z[:, 0])[:, None], z, edge)
        return np.linalg.norm(r - nearest) / np.linalg.norm(self.q)


def solve(program, sets, *words, status=0):
    program.write_arrays("p.hdf5", **sets)
    summary = program.json("solve", "p.hdf5", "--out=r.txt", *words, status=status)
    return summary, np.loadtxt(program.folder / "r.txt", ndmin=1)


@pytest.mark.parametrize("storage", STORAGES)
@pytest.mark.parametrize("form", ["local", "global"])
@pytest.mark.parametrize("dimension", [2, 3])
def test_every_form_and_storage_is_solved(program, dimension, form, storage):
    problem = Contacts(dimension=dimension)
    summary, reactions = solve(program, problem.sets(form, storage))
    assert (summary["form"], summary["contacts"], summary["converged"]) == (form, 12, True)
    assert problem.error(reactions) <= 1.01e-8
    assert summary["error"] == pytest.approx(problem.error(reactions), abs=1e-13)


@pytest.mark.parametrize("storage", STORAGES)
def test_an_unsymmetric_matrix_is_used_as_stored(program, storage):
    problem = Contacts()
    problem.W = problem.W + 1e-3 * np.triu(problem.W, 1)
    assert problem.error(solve(program, problem.sets("local", storage))[1]) <= 1.01e-8


@pytest.mark.parametrize("mass", [1e-6, 1, 1e5])
@pytest.mark.parametrize("form", ["local", "global"])
def test_auto_solves_larger_problems_at_any_scale(program, form, mass):
    problem = Contacts(count=150, seed=1, mass=mass)
    assert problem.error(solve(program, problem.sets(form))[1]) <= 1.01e-8


@pytest.mark.parametrize("solver", ["subadmm", "canal", "newton", "pgs", "pgj"])
@pytest.mark.parametrize("form", ["local", "global"])
def test_each_solver_takes_each_form(program, form, solver):
    problem = Contacts(count=6)
    summary, reactions = solve(program, problem.sets(form), "--solver", solver)
    assert summary["solver"] == solver
    assert problem.error(reactions) <= 1.01e-8


def test_an_unconverged_solve_exits_with_3_and_still_writes_its_files(program):
    words = ("--solver=pgs", "--iterations=3", "--history=h.csv")
    summary, reactions = solve(program, Contacts().sets("local"), *words, status=3)
    history = np.genfromtxt(program.folder / "h.csv", delimiter=",", names=True)
    assert not summary["converged"]
    assert list(history["iteration"]) == [0, 1, 2, 3]
    assert history["error"][-1] == pytest.approx(Contacts().error(reactions), rel=1e-5)


def test_a_time_limit_ends_a_run_that_would_never_end(program):
    words = ("--tolerance=1e-300", "--time-limit=0.1")
    assert solve(program, Contacts().sets("global"), *words, status=3)[0]["error"] < 1e-3


def test_a_failed_run_keeps_an_earlier_output(program):
    program.write_arrays("p.hdf5", **Contacts().sets("local"))
    earlier = program.write("r.txt", "earlier")
    program.call("solve", "p.hdf5", "--out=r.txt", "--solver=kkt", status=1)
    program.call("solve", "p.hdf5", "--out=r.txt", "--solver=apgd", status=2)
    program.call("solve", "p.hdf5", "--out=r.txt", "--history=absent/h.csv", status=1)
    program.call("solve", "p.hdf5", "--out=./p.hdf5", status=2)
    assert earlier.read_text() == "earlier"
    assert sorted(os.listdir(program.folder)) == ["p.hdf5", "r.txt"]


def at_five(value):
    return lambda values: np.where(np.arange(len(values)) == 5, value, values)


@pytest.mark.parametrize(
    ("name", "storage", "change", "words"),
    [
        ("local/W/x", "rows", None, "is missing"),
        ("local/vectors/mu", "rows", None, "is missing"),
        ("local/spacedim", "rows", lambda _: [4], "from 2 to 3"),
        ("local/vectors/q", "rows", lambda q: q[:-1], "has 35 numbers"),
        ("local/vectors/q", "rows", at_five(np.nan), "[5] is not finite"),
        ("local/vectors/q", "rows", lambda _: "text", "does not hold numbers"),
        ("local/vectors/mu", "rows", at_five(-1), "at least 0"),
        ("local/W/m", "rows", lambda _: [2**31 - 1], "call for 36"),
        ("local/W/n", "rows", lambda _: [36, 36], "must have one"),
        ("local/W/nz", "rows", lambda _: [-3], "whole number from -2"),
        ("local/W/p", "rows", at_five(0), "must rise"),
        ("local/W/p", "columns", lambda p: p[:-1], "needs 37"),
        ("local/W/p", "triplets", at_five(36), "from 0 to 35"),
        ("local/W/i", "rows", at_five(-1), "from 0 to 35"),
        ("local/W/i", "columns", at_five(0.5), "whole number"),
        ("local/W/x", "triplets", lambda x: x[:9], "has 9 numbers"),
        ("local/W/x", "rows", at_five(np.inf), "not finite"),
        ("local/V", "rows", lambda _: [0], "mixed problem"),
        ("global/G", "rows", lambda _: [0], "mixed problem"),
        ("global/H/i", "triplets", at_five(24), "from 0 to 23"),
        ("global/vectors/w", "rows", lambda w: w[3:], "has 33 numbers"),
    ],
)
def test_a_malformed_file_is_refused_by_its_data_set(program, name, storage, change, words):
    sets = Contacts().sets(name.split("/")[0], storage)
    values = sets.pop(f"fclib_{name}", None)
    program.write_arrays("p.hdf5", **sets, **({f"fclib_{name}": change(values)} if change else {}))
    message = program.call("solve", "p.hdf5", status=1).stderr
    assert message.startswith("p.hdf5: ")
    assert f"/fclib_{name}" in message
    assert words in message
    assert message.count("\n") == 1


@pytest.mark.parametrize(("words", "factor"), [("definite", -1), ("symmetric", np.tri(24))])
def test_an_invalid_mass_matrix_is_refused(program, words, factor):
    problem = Contacts()
    problem.M = problem.M * factor
    program.write_arrays("p.hdf5", **problem.sets("global"))
    message = program.call("solve", "p.hdf5", status=1).stderr
    assert message.startswith("p.hdf5: /fclib_global/M: ")
    assert words in message


def test_other_files_are_refused(program):
    program.write_arrays("whole.hdf5", **Contacts().sets("local"))
    program.write("cut.hdf5", (program.folder / "whole.hdf5").read_bytes()[:3000])
    h5py.File(program.folder / "empty.hdf5", "w").close()
    causes = {"cut": "not a whole HDF5", "empty": "neither /fclib_local", "absent": "cannot read"}
    for name, words in causes.items():
        assert words in program.call("solve", f"{name}.hdf5", status=1).stderr
    assert "needs a problem" in program.call("solve", status=2).stderr
