"""What was written against a release, or by one, keeps working. Nothing in its folder changes."""

import pickle
import struct

import h5py
import interface
import numpy as np
import pytest

import stiction
from stiction.viewer._sources import Recording

RELEASES = sorted(interface.PROJECT.glob("tests/released/[0-9]*"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)

# The samples are of two worlds, where gravity is this. The snapshot and the states are of frame 2.
GRAVITY, FRAME_STEPS, SAVED_FRAME = [9.81, 5], 10, 2


def assert_goes_on_as_recorded(batch, release):
    with h5py.File(release / "trajectory.h5") as file:
        for name in ("qpos", "qvel", "act", "mocap_pos"):
            np.testing.assert_array_equal(batch.array(name), file[name][:, SAVED_FRAME])
        batch.step(FRAME_STEPS)
        # A later release may solve more accurately.
        np.testing.assert_allclose(batch.qpos, file["qpos"][:, SAVED_FRAME + 1], atol=1e-4)
        np.testing.assert_allclose(batch.time, file["time"][SAVED_FRAME + 1], atol=1e-6)


@pytest.fixture(scope="module")
def facts():
    return set(interface.facts())


@each_release
def test_its_interface_is_still_there(release, facts):
    promised = (release / "interface.txt").read_text().splitlines()
    assert len(promised) > 500
    assert set(promised) - facts == set()


def test_a_snapshot_without_a_keyframe_warns_at_a_reset():
    model = stiction.Model.load(RELEASES[0] / "scene.xml")
    with pytest.warns(UserWarning, match="give Batch.load that keyframe"):
        stiction.Batch.load(model, RELEASES[0] / "snapshot.h5", backend="cpu").reset()


@each_release
@pytest.mark.filterwarnings("error::stiction.errors.SnapshotWarning")
def test_its_snapshot_goes_on(release):
    model = stiction.Model.load(release / "scene.xml")
    batch = stiction.Batch.load(model, release / "snapshot.h5", backend="cpu", keyframe=None)
    np.testing.assert_allclose(-batch.params.gravity[:, 2], GRAVITY)
    assert_goes_on_as_recorded(batch, release)


@each_release
def test_its_pickled_model_takes_its_states(release):
    model = pickle.loads((release / "model.pickle").read_bytes())
    batch = stiction.Batch(model, 2, backend="cpu", vary="gravity")
    batch.params.gravity[:, 2] = np.negative(GRAVITY)
    batch.update_params()
    states = np.loadtxt(release / "states.txt")
    batch.set_state(states)
    if states[0, 0] == 1:  # Version 2 lacks the last two words of version 1's fixed part.
        fixed = int(states[0, 2])
        states = np.delete(states, [fixed - 2, fixed - 1], axis=1)
        states[:, [0, 2]] = 2, fixed - 2
    if states[0, 0] == 2:  # Version 3 ends that part with 16 words for each mocap body.
        fixed, added = int(states[0, 2]), 16 * model.nmocap
        states = np.insert(states, [fixed] * added, 0, axis=1)
        states[:, [0, 2]] = 3, fixed + added
    states[:, 0] = 4  # Version 4 adds a word for each equality, and those scenes have none.
    np.testing.assert_array_equal(batch.get_state()[:, : states.shape[1]], states)
    assert_goes_on_as_recorded(batch, release)


def pickled_by_1_0(source, files):
    """Returns the pickle that 1.0 wrote for a model, which held its files' bytes unchanged."""

    class Stored:
        def __reduce__(self):
            arguments = (stiction.Model, source, False, {"package_path": ""}, files)
            return stiction._model._unpickle, arguments

    return pickle.dumps(Stored())


@pytest.mark.parametrize(
    ("declared", "saved_as", "name_in_1_0"),
    [
        ("UTF-8", "latin-1", "épaule"),
        ("ISO-8859-1", "utf-8", "épaule"),
        ("UTF-16", "utf-8", "épaule"),
        ("no-such-encoding", "utf-8-sig", "épaule"),
        ("UTF-8", "utf-16", "épaule"),
        ("UTF-8", "utf-16-le", "épaule"),
        ("UTF-8", "utf-16-be", "épaule"),
        ("macintosh", "mac-roman", "\x8epaule"),
    ],
)
def test_a_pickle_of_1_0_keeps_the_encoding_that_1_0_guessed(declared, saved_as, name_in_1_0):
    part = f"""<?xml version="1.0" encoding="{declared}"?><mujoco>
      <asset><hfield name="h" file="h.bin" size="1 1 1 1"/><mesh name="m" file="m.obj"/></asset>
      <worldbody><geom type="hfield" hfield="h"/>
      <body name="épaule"><geom type="mesh" mesh="m"/></body></worldbody></mujoco>"""
    files = {
        b"/gone/main.xml": '<mujoco model="é"><include file="é.inc"/></mujoco>'.encode("latin-1"),
        "/gone/é.inc".encode(): part.encode(saved_as),
        # With 60 rows, this binary file starts as "<" does in UTF-16.
        b"/gone/h.bin": struct.pack("=2i120f", 60, 2, *range(120)),
        b"/gone/m.obj": b"o W\xfcrfel\nv 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\n",
    }
    model = pickle.loads(pickled_by_1_0(b"/gone/main.xml", files))
    for opened in (model, pickle.loads(pickle.dumps(model))):
        assert opened.names("body") == ["world", name_in_1_0]
        assert opened.body_mass[1] == pytest.approx(1000 / 6)
        np.testing.assert_allclose(np.ravel(opened.hfield_data), np.arange(120) / 119)


def test_a_newer_pickle_keeps_the_declared_encoding():
    part = '<?xml version="1.0" encoding="KOI8-R"?><mujoco><body name="плечо"/></mujoco>'
    text = '<mujoco><worldbody><include file="part.xml"/></worldbody></mujoco>'
    model = stiction.Model.from_string(text, {"part.xml": part.encode("koi8-r")})
    assert pickle.loads(pickle.dumps(model)).names("body") == ["world", "плечо"]


@each_release
def test_its_trajectory_is_replayed(release):
    recording = Recording(release / "trajectory.h5", stiction.Model.load(release / "scene.xml"))
    assert len(recording) == 5
    for frame, world in np.ndindex(5, 2):
        steps = frame * FRAME_STEPS
        fall = GRAVITY[world] * 0.005**2 * steps * (steps + 1) / 2
        assert recording.frame(frame, world)["qpos"][9] == pytest.approx(5 - fall, abs=1e-5)
        assert recording.time(frame) == pytest.approx(0.005 * steps)


@each_release
def test_a_run_still_writes_each_field(release):
    extra = "act,mocap_pos,ctrl,sensordata,xpos,contact_geom,contact_pos,contact_force"
    words = ["--worlds=2", "--steps=40", "--every=10", "--backend=cpu", f"--record={extra}"]
    interface.output_of("run", str(release / "scene.xml"), *words, "--out=new.h5")
    with h5py.File(release / "trajectory.h5") as old, h5py.File("new.h5") as new:
        assert set(old.attrs) <= set(new.attrs)
        assert old.attrs["model_hash"] == new.attrs["model_hash"]
        for name, array in old.items():
            assert (array.dtype, array.shape[:2]) == (new[name].dtype, new[name].shape[:2])


@each_release
def test_solve_still_writes_its_two_files(release):
    problem = str(release / "problem.hdf5")
    interface.output_of("solve", problem, "--out=reactions.txt", "--history=history.csv")
    old, new = (np.loadtxt(f"{folder}/reactions.txt") for folder in (release, "."))
    np.testing.assert_allclose([old, new], [[1, -0.5, 0]] * 2, atol=1e-7)
    old, new = (
        np.genfromtxt(f"{f}/history.csv", delimiter=",", names=True) for f in (release, ".")
    )
    assert new.dtype.names[: len(old.dtype.names)] == old.dtype.names


@pytest.mark.parametrize("path", sorted(interface.PROJECT.glob("tests/released/*/compiled.pickle")))
def test_its_pickle_of_a_compiled_model_takes_its_states(path):
    batch = stiction.Batch(pickle.loads(path.read_bytes()), 2, backend="cpu", vary="gravity")
    batch.params.gravity[:, 2] = np.negative(GRAVITY)
    batch.update_params()
    batch.set_state(np.loadtxt(path.parent / "states.txt"))
    assert batch.eq_active.tolist() == [[0], [0]]
    assert_goes_on_as_recorded(batch, path.parent)


def test_a_pickle_of_1_6_keeps_the_bodies_that_are_now_fused():
    text = b'<mujoco><compiler fusestatic="true"/><worldbody><body/></worldbody></mujoco>'
    assert stiction.Model.from_string(text.decode()).nbody == 1
    assert stiction._model._unpickle_1_1(stiction.Model, text, True, {}, {}).nbody == 2
