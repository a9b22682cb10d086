"""Copies the fields of a MuJoCo model, in the form that `stx_model_from_arrays` takes."""

from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stiction.errors import UnsupportedError

Fields = dict[str, NDArray[Any]]

# The types are in the order of stx_type.
_TYPES = [np.dtype(t) for t in (np.float32, np.float64, np.int32, np.uint8)]

# These large fields are derived from others, or are never drawn.
_LEFT_OUT = (
    "B_", "D_", "M_", "map", "bvh_", "oct_", "skin_", "names_map", "mesh_normal", "mesh_facenormal",
    "mesh_poly", "mesh_hull", "mesh_extrema",
)  # fmt: skip

# Only cameras read these large fields, so a model without cameras should not pay for a copy.
_SHARED = ("tex_data", "mesh_texcoord", "mesh_facetexcoord")

# These settings are members of structs, and not arrays of the model.
_VIEW = {
    "vis.global": ("azimuth", "elevation", "fovy"),
    "vis.headlight": ("active", "ambient", "diffuse", "specular"),
    "vis.map": ("znear",),
    "stat": ("extent", "center"),
}

# Releases number some enumerations differently. Each list has the names in the order of MuJoCo 4.2.
_ENUMERATIONS = {
    "actuator_dyntype": ("mjtDyn", "NONE INTEGRATOR FILTER FILTEREXACT MUSCLE DCMOTOR PID USER"),
    "actuator_gaintype": ("mjtGain", "FIXED AFFINE MUSCLE DCMOTOR SO3 PID USER"),
    "actuator_biastype": ("mjtBias", "NONE AFFINE MUSCLE DCMOTOR SO3 USER"),
    "actuator_trntype": ("mjtTrn", "JOINT JOINTINPARENT SLIDERCRANK TENDON SITE BODY SO3"),
    "eq_type": ("mjtEq", "CONNECT WELD JOINT TENDON FLEX FLEXVERT FLEXSTRAIN DISTANCE"),
    "geom_type": ("mjtGeom", "PLANE HFIELD SPHERE CAPSULE ELLIPSOID CYLINDER BOX MESH SDF"),
    "wrap_type": ("mjtWrap", "NONE JOINT PULLEY SITE SPHERE CYLINDER SPOOL"),
    "opt.integrator": ("mjtIntegrator", "EULER RK4 IMPLICIT IMPLICITFAST DISCRETE"),
    "sensor_type": (
        "mjtSensor",
        """TOUCH ACCELEROMETER VELOCIMETER GYRO FORCE TORQUE MAGNETOMETER RANGEFINDER CAMPROJECTION
        JOINTPOS JOINTVEL TENDONPOS TENDONVEL ACTUATORPOS ACTUATORVEL ACTUATORFRC JOINTACTFRC
        TENDONACTFRC BALLQUAT BALLANGVEL JOINTLIMITPOS JOINTLIMITVEL JOINTLIMITFRC TENDONLIMITPOS
        TENDONLIMITVEL TENDONLIMITFRC FRAMEPOS FRAMEQUAT FRAMEXAXIS FRAMEYAXIS FRAMEZAXIS
        FRAMELINVEL FRAMEANGVEL FRAMELINACC FRAMEANGACC SUBTREECOM SUBTREELINVEL SUBTREEANGMOM
        INSIDESITE GEOMDIST GEOMNORMAL GEOMFROMTO CONTACT E_POTENTIAL E_KINETIC CLOCK TACTILE PLUGIN
        USER""",
    ),
}
_FLAGS = {
    "opt.disableflags": (
        "mjtDisableBit",
        """CONSTRAINT EQUALITY FRICTIONLOSS LIMIT CONTACT SPRING DAMPER GRAVITY CLAMPCTRL WARMSTART
        FILTERPARENT ACTUATION REFSAFE SENSOR MIDPHASE EULERDAMP AUTORESET NATIVECCD ISLAND
        MULTICCD""",
    ),
    "opt.enableflags": (
        "mjtEnableBit",
        "OVERRIDE ENERGY FWDINV INVDISCRETE SLEEP DIAGEXACT IPC SPECULATIVE PRIMALNOSLIP",
    ),
}


def _number_in_4_2(member: Any, names: str) -> int:
    name = member.name.partition("_")[2]
    if name not in names.split():
        raise UnsupportedError(f"<compiled model>: {member.name} is not supported")
    return names.split().index(name)


def _copy(value: Any) -> NDArray[Any]:
    array = np.frombuffer(value, np.uint8) if isinstance(value, bytes) else np.asarray(value)
    return array.astype(array.dtype if array.dtype in _TYPES else np.float64).ravel()


def fields_of(given: Any) -> Fields:
    """Returns the fields of an `MjModel`, or of the one that an `MjSpec` compiles to."""
    kinds = [kind.__name__ for kind in type(given).__mro__]
    if "MjModel" not in kinds and "MjSpec" not in kinds:
        raise TypeError(f"spec must be a mujoco.MjModel or MjSpec, not a {type(given).__name__}")
    import mujoco

    # Compiling would renumber and discard elements of the caller's spec.
    model = given.copy().compile() if "MjSpec" in kinds else given
    values = {n: getattr(model, n) for n in dir(model) if not n.startswith(("_", *_LEFT_OUT))}
    # A view keeps the whole MjModel alive, which is free only if the caller has it too.
    fields = {n: values.pop(n).ravel() for n in _SHARED if model is given}
    fields |= {n: _copy(v) for n, v in values.items() if isinstance(v, np.ndarray)}
    if fields["tex_data"].size >= 2**31:
        del fields["tex_data"]  # A field cannot be so long, and the library warns of its absence.
    for struct, members in _VIEW.items():
        settings = attrgetter(struct.replace("global", "global_"))(model)
        fields |= {f"{struct}.{name}": _copy(getattr(settings, name)) for name in members}
    fields |= {name: _copy(values[name]) for name in ("names", "text_data")}
    options = [name for name in dir(model.opt) if not name.startswith("_")]
    fields |= {f"opt.{name}": _copy(getattr(model.opt, name)) for name in options}
    for field, (enumeration, names) in _ENUMERATIONS.items():
        found, places = np.unique(fields[field], return_inverse=True)
        numbers = [_number_in_4_2(getattr(mujoco, enumeration)(int(n)), names) for n in found]
        fields[field] = np.array(numbers, np.int32)[places]
    for field, (enumeration, names) in _FLAGS.items():
        bits = [1 << k for k in range(31) if int(fields[field][0]) >> k & 1]
        numbers = [_number_in_4_2(getattr(mujoco, enumeration)(bit), names) for bit in bits]
        fields[field] = np.array([sum(1 << number for number in numbers)], np.int32)
    return fields


def addresses_of(fields: Fields) -> list[tuple[str, int, int, int]]:
    return [(name, a.ctypes.data, a.size, _TYPES.index(a.dtype)) for name, a in fields.items()]
