"""Builds and runs small scenes of soft bodies."""

import numpy as np

import stiction

FLOOR = '<geom type="plane" size="0 0 1"/>'
LIMP = '<edge equality="true"/>'
CLOTH = '<elasticity young="3e5" poisson=".2" thickness=".001" elastic2d="both" damping=".005"/>'


def scene(bodies, rest="", dt=0.004):
    return f'<mujoco><option timestep="{dt}"/><worldbody>{bodies}</worldbody>{rest}</mujoco>'


def start(bodies, rest="", dt=0.004, **options):
    model = stiction.Model.from_string(scene(bodies, rest, dt))
    return stiction.Batch(model, 1, **{"backend": "cpu", "threads": 1, **options})


def grid(name, count, spacing, inner, **attributes):
    count = [*count, 1, 1][:3]
    given = {
        "dim": sum(n > 1 for n in count),
        "count": " ".join(map(str, count)),
        "spacing": " ".join(map(str, np.broadcast_to(spacing, 3))),
        **attributes,
    }
    text = " ".join(f'{key}="{value}"' for key, value in given.items())
    return f'<flexcomp name="{name}" type="grid" {text}>{inner}</flexcomp>'


def nodes_after(batch, seconds):
    nodes = batch.node_pos
    batch.step(round(seconds / batch.options["dt"]))
    batch.forward()
    assert batch.status[0] == 0
    return nodes[0].astype(float)
