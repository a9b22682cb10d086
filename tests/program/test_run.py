"""`run`, `compare` and `devices`: options, files and exit statuses."""

import os
import signal
import subprocess

import h5py
import numpy as np
import pytest

SLIDER = """<mujoco><option timestep="0.01" gravity="0 0 0"/>
<worldbody>
<body name="cart"><joint name="j" type="slide"/><geom size="1" mass="1"/></body></worldbody>
<actuator><motor joint="j" ctrlrange="-2 6"/></actuator>
<keyframe><key name="moving" time="5" qpos="1" qvel="2" ctrl="3"/></keyframe></mujoco>"""


@pytest.fixture
def slider(program):
    return program.write("slider.xml", SLIDER)


def test_the_summary_of_a_bundled_scene(program):
    summary = program.json("run", "quadruped", "--worlds", 3, "--steps=20", "--backend=cpu")
    assert summary["steps_per_second"] == pytest.approx(60 / summary["seconds"])
    assert (summary["solver"], summary["precision"], summary["failed_worlds"]) == (
        "auto",
        "single",
        0,
    )
    assert "running on" in program.call("run", "quadruped", "--steps=1").stderr


def test_frames_start_at_the_keyframe(program, slider):
    out = program.run(
        slider, "--keyframe=moving", "--steps=7", "--every=3", "--record=xpos,iterations"
    )
    np.testing.assert_allclose(out["time"], [5, 5.03, 5.06])
    np.testing.assert_allclose(out["qvel"][0, :, 0], [2, 2.09, 2.18], rtol=1e-6)
    np.testing.assert_array_equal(out["xpos"][:, :, 1, 2], out["qpos"][:, :, 0])
    assert (out["qpos"].dtype, out["iterations"].shape, list(out["status"])) == (
        np.float32,
        (1, 3),
        [0],
    )
    with h5py.File(program.folder / "out.h5") as file:
        assert file.attrs["format_version"] == 1


def test_controls_are_held_and_the_last_row_stays(program, slider):
    ctrl = np.array([[1, 4], [-1, 0]])[:, :, None]
    out = program.run(
        slider, "--hold=2", "--steps=600", "--precision=double", ctrl=ctrl, qvel=[[1.0]]
    )
    forces = np.diff(out["qvel"][:, :, 0]) / 0.01
    np.testing.assert_allclose(forces, [[1, 1] + [4] * 598, [-1, -1] + [0] * 598], atol=1e-9)


def test_noise_covers_its_fraction_of_the_range_and_shards_agree(program, slider):
    noisy = ("--ctrl-noise=0.5", "--seed=3", "--steps=200", "--record=ctrl", "--keyframe=moving")
    starts = np.arange(9.0)[:, None]
    whole = program.run(slider, *noisy, qpos=starts)
    assert (whole["ctrl"].min(), whole["ctrl"].max()) == pytest.approx((1, 5), abs=0.02)
    for given in (starts, starts[5:8]):
        shard = program.run(slider, *noisy, "--worlds=3", "--first-world=5", qpos=given)
        np.testing.assert_array_equal(shard["qpos"], whole["qpos"][5:8])


def test_a_failed_world_gives_status_3_and_the_others_are_recorded(program, slider):
    out = program.run(slider, "--steps=2", status=3, qvel=[[1], [np.nan]])
    assert list(out["status"]) == [0, 1]
    assert out["qpos"][0, -1, 0] == pytest.approx(0.02)


def test_equal_runs_give_equal_files(program):
    files = []
    for threads in (1, 2):
        program.run(
            "quadruped", "--worlds=40", "--steps=30", "--ctrl-noise=1", f"--threads={threads}"
        )
        files.append((program.folder / "out.h5").read_bytes())
    assert files[0] == files[1]


def test_every_world_is_stepped_when_openmp_grants_fewer_threads(program, monkeypatch):
    words = "quadruped", "--worlds=100", "--steps=5", "--ctrl-noise=1"
    alone = program.run(*words, "--threads=1")["qpos"]
    monkeypatch.setenv("OMP_THREAD_LIMIT", "2")
    assert np.array_equal(program.run(*words, "--threads=5")["qpos"], alone)


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["--steps=1O0"], 2, "--steps takes a whole number"),
        (["--dt=-1"], 2, "--dt"),
        (["--worlds"], 2, "needs a value"),
        (["--world=2"], 2, "--worlds"),
        (["--solver=magic"], 2, "subadmm"),
        (["--record=speed"], 2, "xpos"),
        (["--keyframe=still"], 1, "known: moving"),
        (["--worlds=1000000000", "--backend=cpu"], 1, "worlds"),
        (["--solver=apgd"], 2, "convex"),
        (["--input=absent.h5"], 1, "absent.h5"),
        (["--input=slider.xml"], 1, "HDF5"),
        (["--input=wide.h5"], 1, "qpos has the shape [2, 5], but this model takes [worlds, 1]"),
        (["--input=two.h5", "--worlds=3"], 1, "2 worlds"),
        (["--input=two.h5", "--out=two.h5"], 1, "would replace"),
        (["--out=no/such.h5"], 1, "no/such.h5"),
    ],
)
def test_a_wrong_run_is_refused_and_loses_nothing(program, slider, words, status, message):
    program.write_arrays("wide.h5", qpos=np.zeros((2, 5)))
    program.write_arrays("two.h5", qpos=np.zeros((2, 1)))
    earlier = program.write("out.h5", "an earlier result")
    done = program.call("run", slider, "--out=out.h5", *words, status=status)
    assert message in done.stderr
    assert (done.stdout, earlier.read_text()) == ("", "an earlier result")


def test_a_terminal_sees_progress_and_ctrl_c_leaves_the_file(program, slider):
    screen, terminal = os.openpty()
    words = ["run", slider, "--backend=cpu", "--steps=2000000000", "--every=1000", "--out=new.h5"]
    with subprocess.Popen([program.path, *words], cwd=program.folder, stderr=terminal) as process:
        os.close(terminal)
        shown = b""
        while b"s left" not in shown:
            shown += os.read(screen, 200)
        process.send_signal(signal.SIGINT)
    os.close(screen)
    with h5py.File(program.folder / "new.h5") as file:
        assert (process.returncode, file.attrs["complete"]) == (1, 0)
        assert len(file["time"]) == file["qpos"].shape[1] > 1


def test_the_examples_in_the_help_run(program):
    lines = program.call("--help").stdout + program.call("info", "--help").stdout
    examples = [line.split()[1:] for line in lines.splitlines() if " quadruped" in line[:30]]
    assert len(examples) == 2
    for words in examples:
        program.call(*(word.replace("4096", "2") for word in words))
    assert program.call("--version").stdout.startswith("stiction 1.")


def test_compare_restarts_the_second_backend_at_every_step(program):
    words = (
        "compare",
        "quadruped",
        "--backend=cpu",
        "--worlds=2",
        "--steps=150",
        "--ctrl-noise=0.5",
    )
    assert program.json(*words, "--against=cpu")["identical_fraction"] == 1
    assert 0 < program.json(*words, "--precision=double")["qvel_difference_max"] < 1e-9
    assert (
        program.json(*words, "--iterations=1", "--against-solver=canal")["qvel_difference_max"]
        > 1e-2
    )


def test_devices_lists_the_cpu_first(program):
    assert program.json("devices")["devices"][0]["backend"] == "cpu"
    assert "run" in program.call("--help").stdout
    assert "did you mean '--worlds'?" in program.call("run", "arch", "--wolrds=2", status=2).stderr
    assert "unknown command" in program.call("walk", status=2).stderr


def test_a_saved_run_continues_bit_for_bit_in_a_new_process(program, project):
    zoo, noisy = project / "tests/data/zoo.xml", ("--ctrl-noise=0.5", "--hold=5", "--every=20")
    gravity = [[0, 0, -9], [1, 0, -5], [0, 2, -7]]
    whole = program.run(zoo, *noisy, "--steps=60", "--iterations=9", gravity=gravity)
    program.run(zoo, *noisy, "--steps=40", "--iterations=9", "--save=half.h5", gravity=gravity)
    rest = program.run(zoo, *noisy, "--steps=20", "--resume=half.h5")
    np.testing.assert_array_equal(rest["qpos"], whole["qpos"][:, 2:])
    np.testing.assert_allclose(rest["time"], whole["time"][2:])
    assert "another model" in program.call("run", "quadruped", "--resume=half.h5", status=1).stderr
    assert "is a trajectory" in program.call("run", zoo, "--resume=out.h5", status=1).stderr
