"""Checks the invariants of any mechanism, on seeded random ones that are thrown at each other."""

import functools

import numpy as np
import pytest
from random_models import Mechanism

import stiction

SEEDS, WORLDS = range(12), 4
SOLVERS = ["auto", "subadmm", "canal", "newton", "pgs", "pgj", "cond"]
# These options remove penetration by a shift of position, which adds no velocity.
EXACT = {"backend": "cpu", "precision": "double", "solver": "canal", "recovery": "position"}


class Projectiles(Mechanism):
    """Builds passive trees on free joints."""

    def joint(self, kind):
        limit = self.maybe('range="0 40"' if kind == "ball" else 'range="-0.2 0.3"')
        friction = self.maybe('frictionloss="0.05"')
        return f'<joint type="{kind}" axis="{self.numbers(3)}" {limit} {friction}/>'

    def geom(self):
        surface = f'condim="{self.pick(1, 3, 3, 4, 6)}" friction="{self.numbers(1, 0.1, 1.2)}"'
        return super().geom().replace("/>", f" {surface}/>")

    def tree(self, number):
        limbs = "".join(self.body(2) for _ in range(self.random.integers(3)))
        trunk = f'<freejoint/>{self.geom()}<geom name="{number}" size="0.15"/>'
        return f'<body name="tree{number}">{trunk}{limbs}</body>'

    def xml(self, floor, trees, grained):
        plane = '<geom name="floor" type="plane" size="0 0 1" pos="0 0 -0.7"/>' * floor
        pair = '<pair geom1="floor" geom2="0" friction="0.3 0.9 0 0 0"/>' * (floor and grained)
        return f"""<mujoco><option gravity="0 0 {-9.81 * floor}"><flag constraint="enable"/>
</option><default><default class="inner"/></default>
<worldbody>{plane}{"".join(map(self.tree, range(trees)))}</worldbody>
<contact>{pair}</contact></mujoco>"""


def is_anisotropic(seed):
    return seed % 3 == 1


def roots(model):
    free = model.jnt_type == 0
    return list(zip(model.jnt_qposadr[free], model.jnt_dofadr[free], strict=True))


def spread(batch):
    for k, (position, dof) in enumerate(roots(batch.model)):
        outward = np.array([np.cos(2.1 * k), np.sin(2.1 * k), 0])
        batch.qpos[:, position : position + 3] = 0.6 * outward + [0, 0, k // 3 * 0.7]
        batch.qvel[:, dof : dof + 3] -= 3 * outward
    return batch


@functools.cache
def build(seed, floor, trees):
    """Bodies that are built into each other, where no joint could part them, do not collide."""
    text = Projectiles(seed).xml(floor, trees, is_anisotropic(seed))
    model = stiction.Model.from_string(text)
    probe = spread(stiction.Batch(model, backend="cpu", listed_contacts=1000))
    geoms, depths, names = probe.contact_geom[0], probe.contact_dist[0], model.names("body")
    probe.forward()
    pairs = {tuple(sorted(bodies)) for bodies in model.geom_bodyid[geoms[depths < 0]]}
    excludes = [f'<exclude body1="{names[a]}" body2="{names[b]}"/>' for a, b in sorted(pairs) if a]
    return text.replace("<contact>", "<contact>" + "".join(excludes))


def throw(seed, floor, constraints="enable", trees=3, **options):
    model = stiction.Model.from_string(build(seed, floor, trees).replace("enable", constraints))
    batch = stiction.Batch(model, WORLDS, **options)
    batch.qvel = np.random.default_rng(seed).uniform(-0.5, 0.5, batch.qvel.shape)
    return spread(batch)


def steps_beside_free_flight(seed, floor):
    """Returns qpos, M, and the next qvel with and without constraints, for each world-step.

    The two are compared over a step so short that the velocity products are the same in both.
    """
    batch, contacts = throw(seed, floor, **EXACT), 0
    pair = [throw(seed, floor, flag, dt=4e-6, **EXACT) for flag in ("enable", "disable")]
    for _ in range(250):
        batch.step()
        for each in pair:
            each.qpos, each.qvel = batch.qpos, batch.qvel
            each.step()
        contacts += pair[0].ncon.sum()
        for qpos, held, flown in zip(batch.qpos, pair[0].qvel, pair[1].qvel, strict=True):
            yield batch.model, qpos, batch.model.evaluate("mass_matrix", qpos=qpos), held, flown
    assert contacts > 0
    assert not batch.status.any()


def rotated(quat, vector):
    return vector + 2 * np.cross(quat[1:], np.cross(quat[1:], vector) + quat[0] * vector)


@pytest.mark.parametrize("seed", SEEDS)
def test_contact_gives_no_energy(seed):
    for _, _, mass, held, flown in steps_beside_free_flight(seed, floor=True):
        assert held @ mass @ held <= flown @ mass @ flown * (1 + 1e-6)


@pytest.mark.parametrize("seed", SEEDS)
def test_contact_keeps_linear_and_angular_momentum(seed):
    largest = 0
    for model, qpos, mass, held, flown in steps_beside_free_flight(seed, floor=False):
        impulse, total = mass @ (held - flown), np.zeros(6)
        for position, dof in roots(model):
            place, turn = qpos[position : position + 3], qpos[position + 3 : position + 7]
            push, twist = impulse[dof : dof + 3], rotated(turn, impulse[dof + 3 : dof + 6])
            total += [*push, *(twist + np.cross(place, push))]
            largest = max(largest, np.linalg.norm(push))
        assert np.abs(total).max() < 1e-6 * (1 + np.abs(impulse).max())
    assert largest > 1


@pytest.mark.parametrize("solver", SOLVERS)
def test_states_stay_finite_and_bounded(solver):
    for seed in SEEDS:
        batch = throw(seed, floor=True, backend="cpu", solver=solver)
        batch.step(500)
        assert not batch.status.any()
        assert max(np.abs(batch.qpos[:, k : k + 3]).max() for k, _ in roots(batch.model)) < 10
        assert np.isfinite(batch.qvel).all()


# With anisotropic friction the reference takes other iterates to the same answer.
@pytest.mark.parametrize("seed", [seed for seed in range(20) if not is_anisotropic(seed)])
def test_the_backends_agree_step_by_step(seed):
    method = {"solver": "subadmm", "iterations": 20, "tolerance": 0, "precision": "double"}
    batch, plain = (throw(seed, True, backend=name, **method) for name in ("cpu", "reference"))
    depths, differences = batch.contact_dist, []
    for _ in range(60):
        plain.set_state(batch.get_state())
        batch.step()
        plain.step()
        # Once a capsule's axis is within another shape, rounding picks the way out.
        is_shallow = depths.min(axis=1) > -0.025
        differences += list(np.abs(batch.qvel - plain.qvel).max(axis=1)[is_shallow])
        batch.step(4)
    # Curved shapes are searched to 1e-12 of their size, which leaves 1e-5 in a normal.
    assert np.median(differences) < 1e-9
    assert max(differences) < 1e-3


@pytest.mark.parametrize(("solver", "trees"), [*((solver, 3) for solver in SOLVERS), ("auto", 18)])
def test_a_world_has_the_same_bits_alone_as_among_others(solver, trees):
    options = {"trees": trees, "backend": "cpu", "solver": solver, "threads": 1}
    for seed in SEEDS if trees == 3 else SEEDS[:2]:
        together = throw(seed, True, **options)
        alone = stiction.Batch(together.model, backend="cpu", solver=solver, threads=1)
        alone.set_state(together.get_state()[-1:])
        names = ["residual", "iterations", "missed_steps"]
        found = [b.rollout(np.zeros((b.worlds, 250, 0), b.dtype), names) for b in (together, alone)]
        for name in ["qvel", *names]:
            np.testing.assert_array_equal(found[0][name][-1], found[1][name][0], f"{name} {seed}")
