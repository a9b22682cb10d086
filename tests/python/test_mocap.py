"""A mocap body that is moved from step to step carries and strikes what it meets."""

import numpy as np
import pytest

import stiction


def test_a_tray_on_a_joint_of_a_mocap_body_lifts_a_ball():
    text = """<mujoco><worldbody><body mocap="true"><body><joint damping="1"/>
      <geom type="box" size=".2 .2 .002"/></body></body>
      <body pos="0 0 .012"><freejoint/><geom size=".01"/></body></worldbody></mujoco>"""
    batch = stiction.Batch(stiction.Model.from_string(text), backend="cpu")
    for _ in range(200):
        batch.step()
        batch.mocap_pos[0, 0, 2] += 0.001
    assert batch.qpos[0, 3] == pytest.approx(0.212, abs=0.0015)


def test_a_thin_paddle_at_twenty_metres_a_second_misses_no_ball():
    text = """<mujoco><option gravity="0 0 0"/><worldbody>
      <body mocap="true"><geom type="box" size=".005 .3 .3"/></body>
      <body><freejoint/><geom size=".02"/></body></worldbody></mujoco>"""
    batch = stiction.Batch(stiction.Model.from_string(text), 41, backend="cpu")
    batch.qpos[:, 0] = np.linspace(0.5, 0.54, 41)
    for _ in range(30):
        batch.step()
        batch.mocap_pos[:, 0, 0] += 0.04
    assert batch.qvel[:, 0] == pytest.approx(20, rel=0.02)
