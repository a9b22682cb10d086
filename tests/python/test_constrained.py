"""Compares constrained dynamics and the operational-space inertia with Pinocchio."""

import numpy as np
import pinocchio as pin
import pytest

import stiction

LEGS, DEPTH = 3, 3
TOES = [f"link{leg}_{DEPTH - 1}" for leg in range(LEGS)]


def numbers(values):
    return " ".join(map(str, values))


def random_urdf(random):
    """Builds a trunk with legs, whose joints have random axes."""

    def link(name):
        a, b, c = random.uniform(0.02, 0.03, 3)
        return f"""<link name="{name}"><inertial><mass value="{random.uniform(0.5, 3)}"/>
            <origin xyz="{numbers(random.normal(size=3) / 20)}"/>
            <inertia ixx="{a}" iyy="{b}" izz="{c}" ixy="0" ixz="0" iyz="0"/></inertial></link>"""

    parts = [link("trunk")]
    for leg in range(LEGS):
        for k in range(DEPTH):
            axis = random.normal(size=3)
            parts += [
                link(f"link{leg}_{k}"),
                f"""<joint name="joint{leg}_{k}" type="{"prismatic" if k == 1 else "revolute"}">
                <parent link="{f"link{leg}_{k - 1}" if k else "trunk"}"/>
                <child link="link{leg}_{k}"/><axis xyz="{numbers(axis / np.linalg.norm(axis))}"/>
                <origin xyz="{numbers(random.normal(size=3) / 4)}"/>
                <limit lower="-3" upper="3" effort="9" velocity="9"/></joint>""",
            ]
    return f'<robot name="tripod">{"".join(parts)}</robot>'


class Twins:
    """The base is at rest and not rotated, where the two conventions for a free joint agree."""

    def __init__(self, folder, **options):
        random = np.random.default_rng(1)
        path = folder / "tripod.urdf"
        path.write_text(random_urdf(random))
        self.theirs = pin.buildModelFromUrdf(str(path), pin.JointModelFreeFlyer())
        self.batch = stiction.Batch(stiction.Model.load(path, floating_base=True), 3, **options)
        angles, speeds = random.uniform(-1, 1, (2, LEGS * DEPTH))
        # Pinocchio holds a frame's spatial acceleration, which is the usual one only at rest.
        speeds[DEPTH : 2 * DEPTH] = 0
        self.q, self.v = np.r_[0, 0, 0, 0, 0, 0, 1, angles], np.r_[np.zeros(6), speeds]
        self.tau = np.r_[np.zeros(6), random.normal(size=LEGS * DEPTH)]
        self.batch.qpos[1], self.batch.qvel[1] = np.r_[0, 0, 0, 1, 0, 0, 0, angles], self.v
        self.batch.qfrc_applied[1] = self.tau

    def solve(self, held):
        """Returns the accelerations, the forces, the inertia and its inverse."""
        data, models = self.theirs.createData(), []
        for _, name, rows in held:
            frame = self.theirs.frames[self.theirs.getFrameId(name)]
            kind = pin.ContactType.CONTACT_3D if rows == 3 else pin.ContactType.CONTACT_6D
            models.append(
                pin.RigidConstraintModel(
                    kind, self.theirs, frame.parentJoint, frame.placement, pin.LOCAL_WORLD_ALIGNED
                )
            )
        datas = [model.createData() for model in models]
        pin.initConstraintDynamics(self.theirs, data, models, datas)
        settings = pin.ProximalSettings(1e-14, 1e-12, 10)
        qacc = pin.constraintDynamics(
            self.theirs, data, self.q, self.v, self.tau, models, datas, settings
        )
        factors = data.constraint_chol
        return (
            qacc,
            data.lambda_c,
            factors.getOperationalSpaceInertiaMatrix(),
            factors.getInverseOperationalSpaceInertiaMatrix(),
        )


@pytest.mark.parametrize(
    ("backend", "precision", "bound"),
    [("cpu", "double", 1e-7), ("cpu", "single", 2e-3), ("reference", "double", 1e-7)],
)
def test_held_frames_are_pinocchios(tmp_path, backend, precision, bound):
    twins = Twins(tmp_path, backend=backend, precision=precision)
    held = [("body", TOES[0], 3), ("body", TOES[1], 6), ("body", TOES[2], 3)]
    ours = (*twins.batch.constrained_dynamics(held), *twins.batch.operational_inertia(held))
    for found, expected in zip(ours, twins.solve(held), strict=True):
        np.testing.assert_allclose(found[1], expected, atol=bound * np.abs(expected).max())


def test_a_frame_that_is_held_twice_moves_the_same_and_shares_its_force(tmp_path):
    twins = Twins(tmp_path, backend="cpu", precision="double")
    held = [("body", toe, 3) for toe in TOES]
    qacc, forces = twins.batch.constrained_dynamics(held * 2)
    expected = twins.solve(held)
    np.testing.assert_allclose(qacc[1], expected[0], atol=1e-9)
    np.testing.assert_allclose(forces[1], np.tile(expected[1] / 2, 2), rtol=1e-4)


def test_a_closed_loop_is_part_of_the_inertia():
    """A parallelogram's coupler does not turn, so its whole mass swings with the cranks' tips."""
    model = stiction.Model.from_string("""<mujoco><option gravity="0 0 0"/>
    <default><joint axis="0 1 0"/><geom size=".01" contype="0" conaffinity="0"/></default>
    <worldbody><body><joint armature=".25"/><geom mass="1e-9"/>
      <body pos="0 0 -.5"><joint/><geom mass="3" pos=".2 0 0"/><site name="a" pos=".4 0 0"/></body>
    </body><body pos=".4 0 0"><joint armature=".5"/><geom mass="1e-9"/>
      <site name="b" pos="0 0 -.5"/></body></worldbody>
    <equality><connect site1="a" site2="b"/></equality></mujoco>""")
    batch = stiction.Batch(model, backend="cpu", precision="double")
    inertia, inverse = batch.operational_inertia([("site", "b", 3)])
    assert inertia[0, 0, 0] == pytest.approx(6)
    np.testing.assert_allclose(inverse[0], np.diag([1 / 6, 0, 0]), atol=1e-9)
    batch.qfrc_applied[0, 0], batch.qvel[0] = 3, [2, -2, 2]
    np.testing.assert_allclose(batch.constrained_dynamics()[0][0], [2, -2, 2], rtol=1e-8)


def test_mistaken_frames_are_explained(tmp_path):
    batch = Twins(tmp_path, backend="cpu").batch
    for frames, kind, words in (
        (["trunk"], TypeError, "kind, name, rows"),
        ([("body", "trunk", 4)], ValueError, "3 rows or 6"),
        ([("body", "world", 3)], stiction.Error, "no joint moves it"),
        ([("body", "trunk", 3)] * 33, stiction.Error, "limit of 32"),
    ):
        with pytest.raises(kind, match=words):
            batch.constrained_dynamics(frames)


PENDULUM = """<mujoco><worldbody><body><joint name="j" axis="0 1 0"/><geom size=".1" pos="1 0 0"/>
<site name="tip" pos="1 0 0"/></body></worldbody>{}</mujoco>"""


def test_the_residual_shows_a_target_that_is_out_of_reach():
    batch = stiction.Batch(stiction.Model.from_string(PENDULUM.format("")), 2, backend="cpu")
    residual = np.zeros(2, batch.dtype)
    batch.constrained_dynamics([("site", "tip", 3)], [[0, 0, 2], [0, 3, 2]], residual=residual)
    np.testing.assert_allclose(residual, [0, 3], atol=1e-4)


def test_a_rigid_servo_is_refused():
    servo = """<actuator><velocity name="m" joint="j"/></actuator>
    <custom><numeric name="stiction/rigid/m" data="1"/></custom>"""
    batch = stiction.Batch(stiction.Model.from_string(PENDULUM.format(servo)), backend="cpu")
    with pytest.raises(stiction.Error, match="'m' is rigid"):
        batch.constrained_dynamics()
