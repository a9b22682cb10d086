"""Tests `stiction render`."""

import signal
import subprocess
import sys
import time
from pathlib import Path

import av
import numpy as np
import PIL.Image
import pytest

from stiction.__main__ import main

COMMAND = [sys.executable, "-m", "stiction"]
SMALL = ["--width=64", "--height=48", "--threads=1"]
BALL = """<mujoco>
  <asset>
    <texture name="skin" type="2d" file="skin.png"/><material name="skin" texture="skin"/>
  </asset>
  <worldbody>
    <light directional="true"/>
    <camera name="side" pos="0 -3 0" xyaxes="1 0 0 0 0 1"/>
    <geom size="0.05" pos="0 1 1" material="skin"/>
    <body name="ball" pos="0 0 1"><freejoint/><geom size="0.2" rgba="1 0 0 1"/></body>
  </worldbody>
  <keyframe>
    <key name="throw" qvel="20 0 0 0 0 0"/><key name="wild" qvel="1e9 0 0 0 0 0"/>
  </keyframe>
</mujoco>"""


@pytest.fixture
def render(monkeypatch, capsys):
    """Runs the command in this process, and returns its exit status and its messages."""
    Path("ball.xml").write_text(BALL)
    PIL.Image.new("RGB", (4, 4), "green").save("skin.png")
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def run(source, out, *words):
        monkeypatch.setattr(
            sys, "argv", ["stiction", "render", source, "--out", out, *SMALL, *words]
        )
        with pytest.raises(SystemExit) as stop:
            main()
        code = stop.value.code
        return (1, code) if isinstance(code, str) else (code, capsys.readouterr().err)

    return run


def frames_of(path):
    if path.endswith(("mp4", "webm")):
        with av.open(path) as video:
            return np.array([frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)])
    with PIL.Image.open(path) as image:
        seeks = (image.seek(index) for index in range(image.n_frames))
        return np.array([np.asarray(image.convert("RGB")) for _ in seeks])


def is_ball(frames):
    return frames[..., 0].astype(int) > frames[..., 1].astype(int) + 30


@pytest.mark.parametrize("out", ["a.mp4", "a.webm", "a.gif", "a.webp"])
def test_a_video_shows_the_fall(render, out):
    words = ["--camera=side", "--seconds=0.6", "--fps=10", "--speed=0.5"]
    assert render("ball.xml", out, *words) == (0, "")
    frames = frames_of(out)
    assert frames.shape[1:] == (48, 64, 3)
    # A WebP file joins frames that look alike.
    assert len(frames) == 12 or (out == "a.webp" and len(frames) > 9)
    first, last = (np.nonzero(is_ball(frame))[0].mean() for frame in frames[[0, -1]])
    assert last - first == pytest.approx(9.81 / 2 * 0.55**2 * 24 / (3 * np.tan(np.pi / 8)), abs=2)


def test_the_camera_follows_what_flies_away_unless_it_is_told_not_to(render):
    render("ball.xml", "a.mp4", "--keyframe=throw", "--seconds=0.3")
    assert (is_ball(frames_of("a.mp4")).mean(axis=(1, 2)) > 0.05).all()
    render("ball.xml", "a.mp4", "--keyframe=throw", "--seconds=0.3", "--no-track")
    assert (is_ball(frames_of("a.mp4")).mean(axis=(1, 2)) < 0.05).all()


def test_a_recording_gives_the_scenes_image(render):
    run = ["run", "ball.xml", "--worlds=2", "--first-world=4", "--steps=200", "--every=10"]
    subprocess.run([*COMMAND, *run, "--out=run.h5"], check=True, capture_output=True)
    for source, out in (("run.h5", "a.png"), ("ball.xml", "b.png")):
        assert render(source, out, "--camera=0", "--time=0.3", "--world=5") == (0, "")
    np.testing.assert_array_equal(frames_of("a.png"), frames_of("b.png"))
    assert render("run.h5", "a.mp4") == (0, "")
    assert len(frames_of("a.mp4")) == 12
    assert "worlds 4 to 5" in render("run.h5", "a.png", "--world=0")[1]
    assert "from 0 to 0.4 s" in render("run.h5", "a.png", "--time=1")[1]


def test_noise_follows_the_seed_and_the_world(render):
    def image(*words):
        render("quadruped", "a.png", "--keyframe=stand", "--ctrl-noise=0.3", "--time=0.2", *words)
        return Path("a.png").read_bytes()

    assert image() == image("--seed=0")
    assert len({image(), image("--seed=1"), image("--world=1")}) == 3


def test_a_urdf_file_is_drawn_with_its_loading_options(render, project, monkeypatch):
    monkeypatch.setenv("ROS_PACKAGE_PATH", str(project / "tests"))
    arm = str(project / "tests/data/assembly/arm.urdf")
    assert render(arm, "a.png")[0] == render(arm, "b.png", "--floor", "--floating-base")[0] == 0
    alone, on_floor = frames_of("a.png")[0], frames_of("b.png")[0]
    assert 0.01 < (alone != alone[0, 0]).any(axis=2).mean() < 0.6
    assert (on_floor[-1] != alone[-1]).any(axis=1).all()


def test_a_world_that_fails_is_reported(render):
    status, message = render("ball.xml", "a.gif", "--keyframe=wild", "--seconds=0.1")
    assert (status, "the world failed" in message) == (3, True)
    assert is_ball(frames_of("a.gif")).any()


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("ball.xml old.mp4 --camera=sid", 1, "side"),
        ("ball.xml old.mp4 --track=bal", 1, "ball"),
        ("ball.xml old.mp4 --width=63", 1, "even width"),
        ("ball.xml a.gif --fps=60", 1, "at most 50"),
        ("ball.xml old.mp4 --speed=1e-6", 1, "frames; the most"),
        ("ball.xml a.avi", 1, ".png, .mp4"),
        ("ball.xml ball.xml", 1, "is an input"),
        ("ball.xml skin.png", 1, "is an input"),
        ("ball.xml nowhere/a.png", 1, "nowhere/a.png: cannot write"),
        ("ball.xml .", 1, "not a file"),
        ("missing.xml old.mp4", 1, "missing.xml"),
        ("ball.xml old.mp4 --time=1", 2, "--time applies to a PNG"),
        ("ball.xml old.mp4 --camera=side --azimuth=3", 2, "free camera"),
        ("ball.xml old.mp4 --fps=nan", 2, "--fps"),
        ("ball.xml old.mp4 --groups=7", 2, "from 0 to 5"),
    ],
)
def test_a_refusal_says_why_and_changes_no_file(render, words, status, message):
    Path("old.mp4").write_text("kept")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    found = render(*words.split())
    assert (found[0], message in found[1]) == (status, True), found
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_missing_library_is_named(render, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    assert render("ball.xml", "a.mp4") == (1, "rendering needs av: pip install 'stiction[render]'")
    assert render("ball.xml", "a.png") == (0, "")


def test_ctrl_c_keeps_the_old_file():
    Path("a.gif").write_text("kept")
    words = ["render", "quadruped", "--out=a.gif", "--seconds=20", "--threads=1"]
    with subprocess.Popen([*COMMAND, *words], stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not list(Path().glob(".*.part")):
            time.sleep(0.01)
        time.sleep(0.5)
        process.send_signal(signal.SIGINT)
        assert "a.gif was not written" in process.communicate()[1]
    assert process.returncode == 130
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("a.gif", "kept")]
