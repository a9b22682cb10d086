"""Runs the examples and the manual, and checks the uses that they show."""

import re
import shlex
import shutil
import subprocess
import sys

import numpy as np
import torch
from marks import full_run

import stiction


def run_python(*words, folder):
    return subprocess.check_output([sys.executable, "-B", *map(str, words)], cwd=folder, text=True)


def manual(project):
    return [project / "README.md", *sorted(project.glob("docs/*.md"))]


def python_of(page):
    """Joins a page's Python blocks, except the one that needs a cluster."""
    blocks = re.findall(r"```python\n(.*?)```", page.read_text(), re.S)
    return "\n".join(block for block in blocks if "ray.init" not in block)


def test_pytorch_steps_a_batch_without_a_copy(model):
    batch = stiction.Batch(
        model, 32, backend="cpu", keyframe="stand", vary=["body_mass", "geom_friction"]
    )
    qpos, ctrl = torch.from_dlpack(batch.qpos), torch.from_dlpack(batch.ctrl)
    heights, mask = torch.zeros(32, 1), torch.arange(32) % 2 == 0
    batch.params.body_mass[mask] = 2 * model.body_mass
    batch.update_params(mask)
    ctrl[:, 2::3] -= 0.2
    batch.step(200)
    batch.raycast(qpos[:, None, :3], torch.tensor([0.0, 0, -1]), exclude="trunk", out=heights)
    torch.testing.assert_close(heights[:, 0], qpos[:, 2])
    assert heights[mask].max() < heights[~mask].min() - 0.005
    batch.reset(mask, qpos=qpos + torch.eye(model.nq)[2])
    assert ((qpos[:, 2] > 1) == mask).all()
    assert torch.from_dlpack(batch.xpos).data_ptr() == batch.xpos.ctypes.data


@full_run
def test_the_training_example_learns_and_its_policy_replays(project, tmp_path):
    log = run_python(
        project / "examples/train_walking.py", "--worlds=256", "--updates=40", folder=tmp_path
    )
    rewards = [float(reward) for reward in re.findall(r"reward (\S+),", log)]
    assert rewards[-1] > rewards[0] + 0.1
    assert "MuJoCo" in run_python(project / "examples/replay_walking.py", folder=tmp_path)


def test_the_depth_example_learns_from_its_images(project, tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    log = run_python(
        project / "examples/train_from_depth.py", "--worlds=192", "--updates=16", folder=tmp_path
    )
    untrained, trained, blank = map(float, re.findall(r"trained.*: (\S+)%", log))
    assert trained > max(untrained, blank) + 20


def test_the_planner_example_reaches_its_goal(project, tmp_path):
    log = run_python(
        project / "examples/sampling_control.py", "--goal", 0.7, 0, "--seconds=3", folder=tmp_path
    )
    assert float(log.split()[0]) < 0.15


def test_ilqr_stalls_with_exact_derivatives_and_arrives_with_smoothed_ones(project, tmp_path):
    log = run_python(project / "examples/ilqr_quadruped.py", folder=tmp_path)
    exact, smoothed = map(float, re.findall(r"(\S+) mm", log))
    assert smoothed < 2 < 50 < exact


@full_run
def test_the_fitting_example_finds_mass_and_friction(project, tmp_path):
    log = run_python(project / "examples/fit_slide.py", folder=tmp_path)
    pairs = np.array(re.findall(r"([\d.]+)(?: kg)? \(true ([\d.]+)\)", log), float)
    assert pairs.shape == (2, 2)
    np.testing.assert_allclose(*pairs.T, rtol=0.01)


@full_run
def test_a_policy_learns_to_walk_by_gradients(project, tmp_path):
    script = f"""import itertools, sys, torch
sys.path.insert(0, {str(project / "examples")!r})
from train_by_gradients import by_gradients, score
torch.manual_seed(0)
torch.set_num_threads(1)
print(score(next(itertools.islice(by_gradients(0), 180, None))[0])[1])"""
    assert float(run_python("-c", script, folder=tmp_path)) > 0.5


def test_a_checkpoint_goes_on_bit_for_bit_in_another_process(model, wiggle, tmp_path):
    batch = stiction.Batch(
        model, 6, backend="cpu", keyframe="stand", vary="geom_friction", dt=0.003
    )
    batch.params.geom_friction[:, :, 0] = np.linspace(0.1, 1, 6)[:, None]
    batch.update_params()
    batch.rollout(wiggle(6, 40))
    batch.save(tmp_path / "checkpoint.h5")
    script = """import numpy, stiction
batch = stiction.Batch.load(stiction.Model.load("quadruped"), "checkpoint.h5", backend="cpu")
batch.step(50)
numpy.save("qvel", batch.qvel)"""
    run_python("-c", script, folder=tmp_path)
    batch.step(50)
    np.testing.assert_array_equal(np.load(tmp_path / "qvel.npy"), batch.qvel)


def test_the_manuals_python_runs(project, tmp_path):
    elsewhere = ("tutorial.md", "training.md")
    scripts = [python_of(page) for page in manual(project) if page.name not in elsewhere]
    assert sum(map(bool, scripts)) >= 7
    for script in filter(None, scripts):
        run_python("-c", script, folder=tmp_path)


def test_the_tutorials_policy_learns_to_move_forward(project, tmp_path):
    shutil.copy(project / "scenes/quadruped.xml", tmp_path / "robot.xml")
    script = python_of(project / "docs/tutorial.md")
    for full, small in (("= 256, 40", "= 64, 15"), ("time[0] < 30", "time[0] < 0.1")):
        assert full in script
        script = script.replace(full, small)
    log = run_python("-c", script, folder=tmp_path)
    scores = [float(score) for score in re.findall(r"mean score (\S+)", log)]
    assert scores[-1] > scores[0] + 0.1
    assert float(re.search(r"(\S+) ± ", log)[1]) > 0.05


def test_the_manuals_commands_run(project, tmp_path, monkeypatch):
    monkeypatch.setenv("ROS_PACKAGE_PATH", str(project / "tests"))
    shutil.copy(project / "scenes/quadruped.xml", tmp_path / "robot.xml")
    shutil.copytree(project / "tests/data/assembly", tmp_path, dirs_exist_ok=True)
    shutil.copy(tmp_path / "arm.urdf", tmp_path / "robot.urdf")
    text = "".join(page.read_text() for page in manual(project))
    blocks = "".join(re.findall(r"```sh\n(.*?)```", text, re.S))
    commands = re.findall(r"^(?:build/)?stiction (.*)", blocks, re.M)
    assert len(commands) >= 3
    for command in commands:
        words = shlex.split(command, comments=True)
        fewer = ["--steps=10"] * (words[0] == "run")
        run_python("-m", "stiction", *words, *fewer, folder=tmp_path)


def test_the_manuals_links_lead_somewhere(project):
    for page in manual(project):
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page, path)
            if anchor:
                titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
                slugs = [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
                assert anchor in slugs, (page, anchor)
