from dataclasses import replace

import h5py
import numpy as np
import pytest
import scipy.sparse

import stiction

# A particle of 2 kg that is pressed on a wall and slides along it.
A, B, J, E = 2 * np.eye(3), [-4, 3, 4], np.eye(3), np.zeros(3)
SLIDING = [0, 0.9, 1.2]


@pytest.mark.parametrize("solver", ["auto", "subadmm", "canal", "newton", "pgs", "pgj"])
def test_each_solver_slides_a_particle(solver):
    found = stiction.solve(A, B, J, E, [0.5], solver=solver)
    assert found.converged
    assert found.solver == solver
    np.testing.assert_allclose(found.velocities, SLIDING, atol=1e-7)
    np.testing.assert_allclose(found.impulses, [4, -1.2, -1.6], atol=1e-7)
    assert found.history.iteration[[0, -1]].tolist() == [0, found.iterations]
    assert found.history.residual[-1] == found.residual <= 1e-8


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "lil", "dia"])
def test_sparse_matrices_give_the_bits_of_dense_ones(layout):
    rows = np.array([[1, 0, 0], [0.5, 1, 0], [0, 0, 1]], np.float32)
    sparse = [scipy.sparse.coo_array(matrix).asformat(layout) for matrix in (A, rows)]
    dense = stiction.solve(A, B, np.asfortranarray(rows), E, 0.5)
    assert np.array_equal(stiction.solve(sparse[0], B, sparse[1], E, 0.5).impulses, dense.impulses)


def test_the_local_form_bounds_and_a_guess():
    problem = stiction.Problem(W=np.eye(4) / 2, e=[-2, 1.5, 2, -3], mu=0.5, bounds=[[-1, 1]])
    found = stiction.solve(problem, measure="error", tolerance=1e-12)
    np.testing.assert_allclose(found.speeds, [*SLIDING, -2.5], atol=1e-10)
    assert found.velocities.size == 0
    assert stiction.solve(problem, guess=found.impulses).iterations == 0


def test_a_miss_is_reported_and_not_raised():
    found = stiction.solve(A, B, J, E, 0.5, solver="newton", iterations=1)
    assert not found.converged
    assert found.iterations == 1


@pytest.mark.parametrize(
    ("change", "kind", "words"),
    [
        ({"b": [1, 2]}, ValueError, r"b must have the shape \(3,\)"),
        ({"J": np.eye(3, 4)}, ValueError, r"J must have the shape \(3, 3\)"),
        ({"J": np.eye(2, 3)}, ValueError, "2 rows are not three for each contact"),
        ({"mu": [0.5, 0.5]}, ValueError, r"mu must have the shape \(1,\)"),
        ({"mu": -1}, ValueError, r"mu\[0\] is -1"),
        ({"A": -A}, ValueError, "positive definite"),
        ({"A": A + 0j}, TypeError, "real numbers"),
        ({"J": None}, ValueError, "A, b and J"),
        ({"solver": "simplex"}, ValueError, "canal"),
        ({"timeout": 1}, TypeError, "time_limit"),
    ],
)
def test_mistakes_are_named(change, kind, words):
    with pytest.raises(kind, match=words):
        stiction.solve(**{"A": A, "b": B, "J": J, "e": E, "mu": 0.5, **change})


def test_a_worlds_problem_has_its_next_step_for_an_answer(model, wiggle):
    batch = stiction.Batch(model, worlds=3, backend="reference", solver="canal", tolerance=1e-10)
    batch.reset(keyframe=0)
    batch.ctrl[:] = wiggle(3, 1)[:, 0]
    batch.step(30)
    problem = batch.problem(2)
    found = stiction.solve(problem)
    batch.step()
    np.testing.assert_allclose(found.velocities, batch.qvel[2], atol=1e-6)
    momentum = problem.b + problem.J.to_scipy().T @ found.impulses
    np.testing.assert_allclose(problem.A.toarray() @ found.velocities, momentum, atol=1e-10)
    assert stiction.solve(replace(problem, mu=0), solver="pgs").impulses[1] == 0
    with pytest.raises(ValueError, match="no world 3"):
        batch.problem(3)


def test_an_fclib_file_is_a_problem(tmp_path):
    sets = {"m": [3], "n": [3], "nz": [3], "p": [0, 1, 2], "i": [0, 1, 2], "x": [0.5] * 3}
    with h5py.File(tmp_path / "wall.hdf5", "w") as file:
        group = file.create_group("fclib_local")
        group.update({"spacedim": [3], "vectors/q": [-2, 1.5, 2], "vectors/mu": [0.5]})
        group.create_group("W").update(sets)
    found = stiction.solve(stiction.Problem.load(tmp_path / "wall.hdf5"))
    np.testing.assert_allclose(found.speeds, SLIDING, atol=1e-7)
    with pytest.raises(OSError, match=r"absent\.hdf5"):
        stiction.Problem.load(tmp_path / "absent.hdf5")


def test_a_worlds_problem_has_its_batchs_compliance():
    model = stiction.Model.from_string("""<mujoco><worldbody><geom type="plane" size="0 0 1"/>
    <body pos="0 0 .095"><freejoint/><geom size=".1"/></body></worldbody></mujoco>""")
    batch = stiction.Batch(
        model, backend="cpu", precision="double", compliance="mujoco", solver="canal"
    )
    solution = stiction.solve(batch.problem())
    batch.step()
    np.testing.assert_allclose(solution.velocities, batch.qvel[0], atol=1e-6)
