"""The viewer in headless Chromium. STICTION_SCREENSHOTS names a folder to keep the pictures in."""

import contextlib
import html
import io
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

import stiction
from stiction.errors import ModelWarning
from stiction.viewer import Viewer
from stiction.viewer._shapes import Shapes

PATIENCE_MS = 60_000
COMMAND = [sys.executable, "-m", "stiction"]


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        flags = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        page = browser.new_page(viewport={"width": 1000, "height": 520})
        page.set_default_timeout(PATIENCE_MS)
        yield page
        browser.close()


@contextlib.contextmanager
def served(*words, folder):
    command = [*COMMAND, "view", *map(str, words)]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield next(
                m[0] for line in process.stderr if (m := re.search(r"http://[\d.:]+\d", line))
            )
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0


def visit(page, url):
    page.goto(url)
    # The notice of software rendering would cover the scene.
    page.add_style_tag(content=".mantine-Notifications-root { display: none }")


def enter(page, label, value):
    row = page.locator(f"xpath=//label[.='{label}']/ancestor::div[.//input][1]")
    row.locator("input:not([type=hidden])").last.fill(str(value))
    page.keyboard.press("Enter")


def stop_at(page, frame, seconds):
    """Playing moves the slider too, and a page that lags may overwrite what is typed there."""
    for _ in range(10):
        enter(page, "Frame", frame)
        page.wait_for_timeout(2000)
        if page.get_by_text(f"at {seconds} s.").is_visible():
            return


def shows(page, text):
    expect(page.get_by_text(text)).to_be_visible(timeout=PATIENCE_MS)


def wait_for_picture(page, name, *, arrows):
    """Until the scene, left of the controls, has something orange, and red arrows or none."""
    for _ in range(60):
        picture = page.screenshot()
        red, green, blue = np.array(Image.open(io.BytesIO(picture)).convert("RGB"), int)[:, :650].T
        orange = (red > green + 20) & (green > blue + 30)
        forces = (red > green + 70) & (abs(green - blue) < 12)
        if orange.sum() > 300 and (forces.sum() > 20) == arrows:
            if folder := os.environ.get("STICTION_SCREENSHOTS"):
                Path(folder, f"{name}.png").write_bytes(picture)
            return
        page.wait_for_timeout(300)
    pytest.fail(f"{orange.sum()} orange pixels and {forces.sum()} red ones")


def test_a_scene_has_a_timeline_worlds_and_forces(page, tmp_path):
    with served(
        "quadruped", "--keyframe=stand", "--ctrl-noise=.1", "--seconds=2", folder=tmp_path
    ) as url:
        assert url.startswith("http://127.0.0.1:")
        visit(page, url)
        stop_at(page, 37, "0.740")
        enter(page, "World", 2)
        shows(page, "World 2 at 0.740 s.")
        expect(page.locator("input[type=text]").first).to_have_value("37")
        wait_for_picture(page, "scene", arrows=True)
        enter(page, "Forces", 0)
        wait_for_picture(page, "no_forces", arrows=False)


@pytest.mark.parametrize("record", ["contact_geom,contact_pos,contact_force", "ctrl"])
def test_a_recorded_file_of_every_shape(page, project, tmp_path, record):
    scene = project / "tests/data/zoo.xml" if "contact" in record else "quadruped"
    words = [
        "run",
        scene,
        "--backend=cpu",
        "--worlds=2",
        "--first-world=7",
        "--steps=100",
        "--every=10",
    ]
    subprocess.run(
        [*COMMAND, *words, "--out=run.h5", f"--record={record}"], cwd=tmp_path, check=True
    )
    with served("run.h5", folder=tmp_path) as url:
        visit(page, url)
        stop_at(page, 10, "0.400")
        enter(page, "World", 8)
        shows(page, "World 8 at 0.400 s.")
        wait_for_picture(page, f"file_{record[:4]}", arrows=True)


def test_a_live_batch(page, model):
    batch = stiction.Batch(model, 20, backend="cpu", keyframe="stand")
    with Viewer(batch, worlds=[3, 19]) as viewer:
        visit(page, viewer.url)
        shows(page, "World 3 at 0.000 s.")
        batch.step(50)
        viewer.sync()
        shows(page, "World 3 at 0.200 s.")
        wait_for_picture(page, "live", arrows=True)


HUES = {"red": (1, 0, 0), "green": (0, 1, 0), "blue": (0, 0, 1), "magenta": (1, 0, 1)}
ONLY_DRAWN = 'contype="0" conaffinity="0" mass="0"'
# The square faces the camera. OBJ's v runs upwards.
SQUARE = b"""v -1 0 -1\nv 1 0 -1\nv 1 0 1\nv -1 0 1\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1
f 1/1 2/2 3/3 4/4"""


def green_over_blue():
    file = io.BytesIO()
    Image.fromarray(np.uint8([[[0, 255, 0]], [[0, 0, 255]]])).save(file, "png")
    return file.getvalue()


def wait_for_hues(page, name, *wanted):
    """Waits until the scene has just these hues, and returns the mean row of each."""
    for _ in range(60):
        picture = page.screenshot()
        pixels = np.array(Image.open(io.BytesIO(picture)).convert("RGB"), int)[:, :620]
        rows = {}
        for hue, channels in HUES.items():
            lit = np.array(channels, bool)
            found = pixels[..., lit].min(axis=-1) > pixels[..., ~lit].max(axis=-1) + 70
            if found.sum() > 300:
                rows[hue] = found.nonzero()[0].mean()
        if set(rows) == set(wanted):
            if folder := os.environ.get("STICTION_SCREENSHOTS"):
                Path(folder, f"{name}.png").write_bytes(picture)
            return rows
        page.wait_for_timeout(300)
    pytest.fail(f"the scene has the hues {list(rows)}")


def viewer_of(text, assets=None):
    return Viewer(stiction.Batch(stiction.Model.from_string(text, assets), backend="cpu"))


def test_a_textured_mesh_and_the_switch_to_collision_shapes(page):
    text = f"""<mujoco><asset><mesh file="square.obj"/><texture file="halves.png" type="2d"/>
      <mesh name="hull" vertex="-1 0 -1 1 0 -1 0 0 1 0 1 0"/>
      <material name="m" texture="halves"/></asset><worldbody><body>
      <geom type="mesh" mesh="square" material="m" group="2" {ONLY_DRAWN}/>
      <geom type="mesh" mesh="hull" rgba="1 0 1 1" pos="0 -.5 0" group="3"/>
      </body></worldbody></mujoco>"""
    with viewer_of(text, {"square.obj": SQUARE, "halves.png": green_over_blue()}) as viewer:
        visit(page, viewer.url)
        rows = wait_for_hues(page, "textured", "green", "blue")
        assert rows["green"] < rows["blue"]
        page.get_by_label("Collision").click()
        wait_for_hues(page, "collision", "magenta")
        page.get_by_label("Collision").click()
        wait_for_hues(page, "textured_again", "green", "blue")


def test_a_soft_body_falls_on_a_checker(page):
    text = """<mujoco><asset><material name="jelly" rgba="1 0 1 1"/>
      <texture name="t" type="2d" builtin="checker" width="2" height="2"
        rgb1="0 .4 0" rgb2="0 0 1"/>
      <material name="floor" texture="t" texrepeat="8 8" texuniform="true"/></asset><worldbody>
      <geom type="plane" size="0 0 1" material="floor"/>
      <flexcomp name="f" dim="3" count="3 3 3" spacing=".1 .1 .1" pos="0 0 .2" material="jelly">
      <elasticity young="1e5"/></flexcomp></worldbody></mujoco>"""
    batch = stiction.Batch(stiction.Model.from_string(text), backend="cpu")
    with Viewer(batch) as viewer:
        visit(page, viewer.url)
        before = wait_for_hues(page, "soft", "magenta", "green", "blue")["magenta"]
        batch.step(60)
        viewer.sync()
        shows(page, "World 0 at 0.120 s.")
        page.get_by_label("Collision").click()
        assert wait_for_hues(page, "soft_fallen", "magenta")["magenta"] > before + 20


def test_a_urdf_shows_its_visuals(page):
    text = """<robot name="r"><material name="paint"><color rgba="0 1 0 1"/></material>
      <link name="a"><collision><geometry><box size="3 3 3"/></geometry></collision>
      <visual><geometry><mesh filename="square.obj"/></geometry><material name="paint"/></visual>
      <visual><origin xyz="0 0 2"/><geometry><mesh filename="blue.obj"/></geometry></visual>
      </link></robot>"""
    assets = {"square.obj": SQUARE, "blue.obj": b"mtllib a.mtl\nusemtl a\n" + SQUARE}
    with viewer_of(text, assets | {"a.mtl": b"newmtl a\nKd 0 0 1"}) as viewer:
        visit(page, viewer.url)
        rows = wait_for_hues(page, "urdf", "green", "blue")
        assert rows["blue"] < rows["green"]


def test_names_that_hold_markup_stay_text(page):
    markup = '<img id="marked" src="data:," onerror="window.marked = 1"> **{1 + 1}** [a](b)'
    name = html.escape(markup)
    text = f"""<mujoco model="{name}"><asset><mesh name="{name}" file="{name}.obj"/>
      <mesh name="absent" file="{name}.stl"/><texture name="{name}" file="{name}.png" type="2d"/>
      <material name="{name}" texture="{name}"/></asset><worldbody><body name="{name}">
      <geom name="{name}" type="mesh" mesh="{name}" material="{name}" {ONLY_DRAWN}/>
      <geom type="mesh" mesh="absent" {ONLY_DRAWN}/></body></worldbody></mujoco>"""
    with pytest.warns(ModelWarning) as caught:
        viewer = viewer_of(text, {f"{markup}.obj": SQUARE, f"{markup}.png": green_over_blue()})
    with viewer:
        visit(page, viewer.url)
        wait_for_hues(page, "markup", "green", "blue")
        assert page.evaluate("window.marked") is None
        expect(page.locator("#marked")).to_have_count(0)
    assert any(f"{markup}.stl: cannot read" in str(warning.message) for warning in caught)


@pytest.mark.filterwarnings("ignore:.*is missing")
@pytest.mark.parametrize(
    ("geoms", "radii"),
    [
        (
            '<geom size="1" group="2"/><geom size="2" group="3"/><geom size="3" rgba="1 1 1 0"/>',
            [1],
        ),
        ('<geom size="1" group="3"/><geom size="2" group="5"/>', [1, 2]),
        ('<geom size="1" group="3"/><geom type="plane" size="9 9 1"/>', [1, 9]),
        ('<geom size="1" rgba="1 1 1 0"/>', [1]),
        (
            f'<geom size="1"/><geom size="2" group="3"/><geom type="mesh" mesh="a" {ONLY_DRAWN}/>',
            [1, 2],
        ),
    ],
    ids=["usual", "high groups", "only a floor", "transparent", "missing mesh"],
)
def test_no_model_comes_out_empty(geoms, radii):
    text = f'<mujoco><asset><mesh file="a.stl"/></asset><worldbody>{geoms}</worldbody></mujoco>'
    shapes = Shapes(stiction.Model.from_string(text)).visible()
    assert sorted(shape.form.size[0] for shape in shapes) == radii
