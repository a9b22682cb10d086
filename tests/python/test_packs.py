"""Merged slots, queued pairs and cached axes share work, and must change no world's bits."""

import numpy as np
import pytest
from posing import model_of, random_quaternions, words

import stiction

WORLDS, BODIES, STEPS = 35, 7, 120
SHAPES = {
    "boxes": ['type="box" size=".05 .04 .03"'],
    "hulls": ['type="mesh" mesh="stone"', 'type="mesh" mesh="chip"'],
    "mixed": [
        'type="mesh" mesh="stone" condim="6"',
        'type="cylinder" size=".04 .03" condim="4"',
        'type="box" size=".05 .04 .03" condim="1"',
        'type="capsule" size=".02 .04"',
        'type="ellipsoid" size=".05 .04 .03"',
    ],
}


def heap(kind):
    """Bodies tumble into a rough bowl, so that each world has other contacts."""
    shapes, across = SHAPES[kind], np.linspace(-1, 1, 9) ** 2
    chip = np.random.default_rng(0).uniform(-1, 1, (12, 3)) * [0.05, 0.04, 0.01]
    bodies = "".join(
        f'<body pos="0 0 {0.1 + 0.11 * k}"><freejoint/><geom {shapes[k % len(shapes)]}/></body>'
        for k in range(BODIES)
    )
    return model_of(
        f'<geom type="hfield" hfield="bowl"/>{bodies}',
        f'<hfield name="bowl" nrow="9" ncol="9" size=".3 .3 .4 .1" '
        f'elevation="{words(across[:, None] + across)}"/>'
        f'<mesh name="stone" vertex="{words(0.05 * random_quaternions(60)[:, :3])}"/>'
        f'<mesh name="chip" vertex="{words(chip)}"/>',
    )


def run(model, worlds, steps_a_call, **options):
    random = np.random.default_rng(1)
    batch = stiction.Batch(model, len(worlds), backend="cpu", vary=["body_mass"], **options)
    batch.params.body_mass[:] *= random.uniform(0.5, 2, (WORLDS, BODIES + 1))[worlds]
    batch.update_params()
    batch.qvel = random.normal(size=(WORLDS, BODIES, 6)).reshape(WORLDS, -1)[worlds] * np.tile(
        [0.2, 0.2, 0.2, 5, 5, 5], BODIES
    )
    for _ in range(STEPS // steps_a_call):
        batch.step(steps_a_call)
    assert not batch.status.any()
    return batch


@pytest.mark.parametrize(
    "options",
    [{}, {"precision": "double"}, {"solver": "subadmm", "penalty": "adaptive"}],
    ids=["default", "double", "adaptive"],
)
@pytest.mark.parametrize("kind", SHAPES)
def test_a_world_in_a_pack_has_the_bits_of_a_lone_one_that_steps_singly(kind, options):
    model = heap(kind)
    pack = run(model, np.arange(WORLDS), STEPS, dt=0.005, **options)
    assert pack.ncon.mean() > 10
    assert len(np.unique(pack.iterations)) > 2
    for world in (0, 5, 15, 16, 34):
        alone = run(model, [world], 1, dt=0.005, **options)
        np.testing.assert_array_equal(alone.qvel[0], pack.qvel[world])
        assert alone.iterations[0] == pack.iterations[world]
