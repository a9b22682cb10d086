"""The viewer in headless Chromium. STICTION_SCREENSHOTS names a folder to keep the pictures in."""

import contextlib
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
from stiction.viewer import Viewer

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
