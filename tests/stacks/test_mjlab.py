"""Runs mjlab's tasks, and compares them with mjlab on MuJoCo Warp's CPU device."""

import mjlab.tasks  # noqa: F401
import mujoco
import numpy as np
import pytest
import torch
from mjlab.envs import ManagerBasedRlEnv
from mjlab.envs.mdp import dr
from mjlab.managers.event_manager import EventTermCfg
from mjlab.managers.scene_entity_config import SceneEntityCfg
from mjlab.sensor import CameraSensorCfg
from mjlab.tasks.manipulation.config.yam.env_cfgs import get_cube_spec
from mjlab.tasks.registry import list_tasks, load_env_cfg

import stiction.mjlab

GO1 = "Mjlab-Velocity-Flat-Unitree-Go1"
RGB = "Mjlab-Lift-Cube-Yam-Rgb"


@pytest.fixture(autouse=True)
def _installed():
    stiction.mjlab.install()
    yield
    stiction.mjlab.uninstall()


def standing_motion(path):
    """Writes a motion in which the G1 holds the pose of the velocity task's first state."""
    env = make("Mjlab-Velocity-Flat-Unitree-G1", worlds=1)
    env.reset()
    data = env.scene["robot"].data
    names = {f"body_{n}_w": f"body_link_{n}_w" for n in ("pos", "quat", "lin_vel", "ang_vel")}
    names |= {name: name for name in ("joint_pos", "joint_vel")}
    np.savez(path, **{k: np.repeat(getattr(data, v).numpy(), 200, 0) for k, v in names.items()})
    return str(path)


def make(task, worlds=4, edit=None):
    config = load_env_cfg(task)
    config.scene.num_envs, config.seed = worlds, 0
    if edit:
        edit(config)
    return ManagerBasedRlEnv(config, "cpu")


def random_actions(env, scale):
    return scale * torch.randn(env.num_envs, env.action_manager.total_action_dim)


@pytest.mark.parametrize("task", list_tasks())
def test_each_task_runs(task, tmp_path):
    def edit(config):
        if "Tracking" in task:
            config.commands["motion"].motion_file = standing_motion(tmp_path / "motion.npz")

    env = make(task, edit=edit)
    env.reset()
    for _ in range(50):
        observations, rewards, *_ = env.step(random_actions(env, 0.5))
        assert all(torch.isfinite(values).all() for values in (*observations.values(), rewards))
    statistics = env.sim.batch.statistics()
    assert (statistics.world_steps, statistics.failed_worlds) == (200 * env.cfg.decimation, 0)
    assert env.sim.data.qpos.data_ptr() == env.sim.batch.qpos.ctypes.data


def terms_of(task, steps, scale):
    """Returns the critic's terms and the rewards, after a reset and after each action."""
    env = make(task)
    manager = env.observation_manager
    widths = [int(np.prod(shape)) for shape in manager.group_obs_term_dim["critic"]]
    seen = [(env.reset(seed=1)[0]["critic"].clone(), torch.zeros(4))]
    for _ in range(steps):
        observations, rewards, *_ = env.step(random_actions(env, scale))
        seen.append((observations["critic"].clone(), rewards.clone()))
    critic, rewards = map(torch.stack, zip(*seen, strict=True))
    terms = zip(manager.active_terms["critic"], critic.split(widths, -1), strict=True)
    return dict(terms, reward=rewards)


def compared(*arguments):
    found = terms_of(*arguments)
    stiction.mjlab.uninstall()
    return [(name, found[name], expected) for name, expected in terms_of(*arguments).items()]


@pytest.mark.parametrize(
    ("task", "steps", "bound"),
    [
        ("Mjlab-Cartpole-Swingup", 10, 1e-5),
        ("Mjlab-Lift-Cube-Yam", 3, 0.02),
        # The feet land during the second action, and impacts differ.
        ("Mjlab-Velocity-Rough-Unitree-Go1", 1, 0.05),
    ],
)
def test_the_observations_are_mujoco_warps(task, steps, bound):
    for name, found, expected in compared(task, steps, 0.2):
        torch.testing.assert_close(found[0], expected[0], atol=1e-6, rtol=0, msg=name)
        assert abs(found - expected).max() <= bound * max(1, abs(expected).max()), name


def test_a_standing_robot_feels_mujoco_warps_contacts():
    terms = {name: (found[-1], expected[-1]) for name, found, expected in compared(GO1, 45, 0)}
    assert all(contacts.all() for contacts in terms["foot_contact"])
    torch.testing.assert_close(*terms["joint_pos"], atol=0.03, rtol=0)
    # The term is the signed logarithm of each force.
    normal = (forces[:, 2::3] for forces in terms["foot_contact_forces"])
    torch.testing.assert_close(*normal, atol=0.2, rtol=0)


def test_randomised_fields_reach_the_batch():
    def edit(config):
        robot = {"asset_cfg": SceneEntityCfg("robot", joint_names=".*")}
        config.events["stiffness"] = EventTermCfg(
            mode="reset", func=dr.joint_stiffness, params={"ranges": (1, 2), **robot}
        )

        config.events["mass"] = EventTermCfg(
            mode="reset",
            func=dr.body_mass,
            params={
                "ranges": (2, 2),
                "operation": "scale",
                "asset_cfg": SceneEntityCfg("robot", body_names=".*"),
            },
        )

    env = make(GO1, edit=edit)
    env.reset()
    total = 2 * env.sim.batch.model.body_mass.sum()
    np.testing.assert_allclose(env.sim.model.body_subtreemass[:, 0], total, rtol=1e-5)
    stiffness = env.sim.batch.params.jnt_stiffness[:, 1:]
    assert ((stiffness >= 1) & (stiffness <= 2)).all()
    assert len(set(stiffness[:, 0])) == 4


def test_a_write_that_is_not_announced_takes_effect():
    env = make(GO1)
    env.reset()
    env.sim.model.opt.gravity[0] = torch.tensor([0, 0, 50.0])
    for _ in range(5):
        env.step(random_actions(env, 0))
    assert (env.sim.data.qvel[:, 2] > 3).all()


def test_an_applied_force_has_mujocos_share_in_each_joint():
    env = make(GO1)
    env.reset()
    env.sim.data.xfrc_applied[1, 5] = wrench = torch.arange(1.0, 7)
    env.sim.forward()
    model, data = env.sim.mj_model, env.sim.mj_data
    data.qpos, expected = env.sim.data.qpos[1], np.zeros(model.nv)
    mujoco.mj_forward(model, data)
    mujoco.mj_applyFT(model, data, *wrench.view(2, 3).tolist(), data.xipos[5], 5, expected)
    np.testing.assert_allclose(env.scene["robot"].data.qfrc_external[1], expected[6:], atol=1e-4)


def test_a_failed_world_starts_again():
    env = make(GO1)
    env.reset()
    env.sim.data.qvel[2, 8] = 1e30
    terminated = env.step(random_actions(env, 0))[2]
    assert terminated.tolist() == [False, False, True, False]
    assert not env.sim.batch.status.any()


def with_cameras(config, **settings):
    (camera,) = (sensor for sensor in config.scene.sensors if isinstance(sensor, CameraSensorCfg))
    vars(camera).update(data_types=("rgb", "depth", "segmentation"), **settings)


def images_of(env):
    env.sim.forward()
    env.sim.sense()
    return {kind: image.clone() for kind, image in vars(env.scene["camera_d405"].data).items()}


@pytest.mark.parametrize("groups", [(0, 3), (0, 1, 2)])
def test_the_images_are_mujoco_warps(groups):
    def edit(config):
        # MuJoCo Warp lights a texture more brightly than MuJoCo does.
        with_cameras(config, width=48, use_textures=False, enabled_geom_groups=groups)
        config.events.pop("cube_color")

    ours = make(RGB, edit=edit)
    ours.reset()
    ours.step(random_actions(ours, 1))
    stiction.mjlab.uninstall()
    theirs = make(RGB, edit=edit)
    theirs.reset()
    theirs.sim.data.qpos[:] = ours.sim.data.qpos
    found, expected = images_of(ours), images_of(theirs)
    for kind, bound in (("segmentation", 0), ("depth", 1e-4), ("rgb", 8)):
        assert (found[kind].shape, found[kind].dtype) == (
            expected[kind].shape,
            expected[kind].dtype,
        )
        agrees = (abs(found[kind].float() - expected[kind].float()) <= bound).all(dim=-1)
        assert agrees.float().mean() > 0.99, kind


def test_a_camera_has_shadows_and_textures_if_it_asks():
    def rgb(**settings):
        env = make(RGB, 1, lambda config: with_cameras(config, **settings))
        env.reset(seed=0)
        return images_of(env)["rgb"].float()

    plain = rgb(use_textures=False)
    assert rgb(use_textures=True).mean() < plain.mean() - 20
    shadowed = rgb(use_textures=False, use_shadows=True)
    assert (shadowed <= plain).all()
    assert (shadowed < plain).any()


def painted_cube():
    spec = get_cube_spec()
    for name, color in (("green", (0, 1, 0)), ("blue", (0, 0, 1))):
        flat = {"builtin": mujoco.mjtBuiltin.mjBUILTIN_FLAT, "rgb1": color, "rgb2": color}
        spec.add_texture(name=name, type=mujoco.mjtTexture.mjTEXTURE_2D, width=2, height=2, **flat)
        spec.add_material(name=name, rgba=(*color, 1))
    spec.add_material(name="paint").textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = "green"
    spec.geom("cube_geom").material, spec.geom("cube_geom").rgba = "paint", (0.3, 0.3, 0.3, 1)
    return spec


def test_randomised_looks_change_only_their_world():
    def edit(config):
        with_cameras(config)
        config.scene.entities["cube"].spec_fn = painted_cube
        config.events.pop("cube_color")

    env = make(RGB, edit=edit)
    env.reset()
    data = env.sim.data
    cube = env.scene["cube"].indexing.free_joint_q_adr[:3]
    camera = env.scene["camera_d405"].camera_idx
    data.qpos[:, cube] = data.cam_xpos[:, camera] - 0.15 * data.cam_xmat[:, camera, :, 2]
    cameras, lights = ("robot", {"camera_names": ".*"}), ("terrain", {"light_names": ".*"})
    floor = ("terrain", {"material_names": ".*"})
    green = ("cube", {"geom_names": ".*", "material_names": "green"})
    blue = ("cube", {"material_names": "paint", "texture_names": "blue"})
    terms = [
        (dr.cam_pos, cameras, {"ranges": (0.01, 0.01)}),
        (dr.cam_quat, cameras, {"roll_range": (0.1, 0.1)}),
        (dr.cam_intrinsic, cameras, {"ranges": (1.2, 1.2), "operation": "scale"}),
        (dr.light_diffuse, lights, {"ranges": (0, 0)}),
        (dr.mat_rgba, floor, {"ranges": (0.2, 0.2), "axes": [0, 1, 2]}),
        (dr.mat_texrepeat, floor, {"ranges": (30, 30)}),
        (dr.mat_texid, blue, {}),
        (dr.geom_matid, green, {}),
        (dr.geom_rgba, green, {"ranges": (0.9, 0.9), "axes": [0]}),
    ]
    for term, (entity, names), parameters in terms:
        env.sim.expand_model_fields(term.model_fields)
        before, selection = images_of(env)["rgb"], SceneEntityCfg(entity, **names)
        selection.resolve(env.scene)
        with torch.inference_mode():
            term(env, torch.tensor([2]), asset_cfg=selection, **parameters)
        changed = (images_of(env)["rgb"] != before).flatten(1).any(dim=1)
        assert changed.tolist() == [False, False, True, False], term.__name__
        if term is dr.geom_matid:
            red, green_part, _ = images_of(env)["rgb"][2, 16, 16].tolist()
            assert green_part > red + 50


def test_an_environment_renders_without_opengl():
    config = load_env_cfg(GO1)
    config.scene.num_envs, config.viewer.width, config.viewer.height = 2, 64, 48
    env = ManagerBasedRlEnv(config, "cpu", render_mode="rgb_array")
    env.reset()
    first = env.render()
    assert (first.shape, first.dtype) == ((48, 64, 3), np.uint8)
    env.step(random_actions(env, 1))
    assert (env.render() != first).any()
