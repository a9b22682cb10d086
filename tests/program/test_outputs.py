"""Whatever ends a run, earlier files stay, and what was recorded can be read."""

import os
import signal
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest

CART = """<mujoco><option timestep="0.01" gravity="0 0 -1"/><worldbody>
<body><joint type="slide" damping="1"/><geom size="1" mass="1"/></body></worldbody></mujoco>"""
ENDLESS = ["run", "cart.xml", "--backend=cpu", "--steps=2000000000", "--every=1000"]


@pytest.fixture(autouse=True)
def _cart(program):
    program.write("cart.xml", CART)


def assert_readable(path):
    with h5py.File(path) as file:
        assert file.attrs["complete"] == 0
        frames = len(file["time"])
        assert frames == file["qpos"].shape[1] > 1
        np.testing.assert_allclose(np.diff(file["time"]), file["time"][1], rtol=1e-6)
        assert file["qvel"][0, frames - 1, 0] == pytest.approx(-1, abs=0.1)


def interrupt(program, number, *words):
    """Sends the signal after a block of frames has been written, and before the next is due."""
    partial = program.folder / "out.h5.partial"
    words = ["env", "--default-signal=HUP", program.path, *ENDLESS, "--out=out.h5", *words]
    with subprocess.Popen(words, cwd=program.folder, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not has_frames(process, partial):
            time.sleep(0.02)
        process.send_signal(number)
        process.send_signal(signal.SIGCONT)
    return process.returncode, partial


def has_frames(process, path):
    """Returns whether the file holds whole frames, and leaves the process stopped if it does."""
    process.send_signal(signal.SIGSTOP)
    time.sleep(0.02)
    try:
        with h5py.File(path, locking=False) as file:
            if len(file["time"]) == file["qpos"].shape[1] == file["qvel"].shape[1] > 1:
                return True
    except (OSError, KeyError, RuntimeError):
        pass
    process.send_signal(signal.SIGCONT)
    return False


@pytest.mark.parametrize(
    ("number", "status"), [(signal.SIGTERM, 1), (signal.SIGHUP, 1), (signal.SIGKILL, -9)]
)
def test_a_signal_leaves_what_was_recorded_and_no_later_run_takes_it(program, number, status):
    earlier = program.write("out.h5", "earlier")
    ended, partial = interrupt(program, number)
    assert (ended, earlier.read_text()) == (status, "earlier")
    assert len(program.run("cart.xml", "--steps=3")["time"]) == 4
    assert_readable(partial)


def test_an_interrupted_run_can_be_resumed(program):
    earlier = program.write("end.h5", "earlier")
    interrupt(program, signal.SIGTERM, "--save=end.h5")
    assert earlier.read_text() == "earlier"
    assert program.run("cart.xml", "--steps=1", "--resume=end.h5.partial")["time"][0] >= 10


def run_with_room(program, room, *words):
    with subprocess.Popen(
        ["prlimit", f"--fsize={room}", program.path, *words],
        cwd=program.folder,
        stderr=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        text=True,
    ) as process:
        _, errors = process.communicate()
    # Under the limit, LLVM's OpenMP leaves an empty file that kills the next process of this id.
    Path(f"/dev/shm/__KMP_REGISTERED_LIB_{process.pid}_{os.getuid()}").unlink(missing_ok=True)
    return subprocess.CompletedProcess(process.args, process.returncode, stderr=errors)


def test_a_full_disk_keeps_the_earlier_file_and_the_frames_that_fitted(program):
    earlier = program.write("out.h5", "earlier")
    done = run_with_room(program, 1 << 20, *ENDLESS, "--worlds=64", "--every=2", "--out=out.h5")
    assert (done.returncode, earlier.read_text()) == (1, "earlier")
    assert "out.h5: cannot write the file" in done.stderr
    assert_readable(program.folder / "out.h5.partial")


@pytest.mark.parametrize("room", [0, 1000, 100_000])
@pytest.mark.parametrize("flag", ["--out", "--save"])
def test_with_no_room_at_all_nothing_is_left_behind(program, flag, room):
    earlier = program.write("out.h5", "earlier")
    done = run_with_room(program, room, *ENDLESS, "--steps=1", "--worlds=9000", f"{flag}=out.h5")
    assert (done.returncode, earlier.read_text()) == (1, "earlier")
    assert sorted(path.name for path in program.folder.iterdir()) == ["cart.xml", "out.h5"]


def test_two_outputs_cannot_share_a_file(program):
    done = program.call("run", "cart.xml", "--out=new.h5", "--save=./new.h5", status=1)
    assert "new.h5" in done.stderr
    assert not (program.folder / "new.h5").exists()


def test_a_damaged_snapshot_is_refused(program):
    program.call("run", "quadruped", "--backend=cpu", "--worlds=8", "--steps=9", "--save=end.h5")
    whole = (program.folder / "end.h5").read_bytes()
    with h5py.File(program.folder / "end.h5") as file:
        place = file["state"].id.get_chunk_info(0).byte_offset + 99
    for damaged in (whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :], whole[:place]):
        program.write("end.h5", damaged)
        complaint = program.call("run", "quadruped", "--resume=end.h5", status=1).stderr
        assert complaint.startswith("end.h5: ")
