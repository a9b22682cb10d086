"""Stiction simulates batches of robots with exact friction.

Load a `Model`, create a `Batch` of worlds, and step it. The modules `gym`, `sb3`, `rsl_rl`,
`torch`, `jax`, `mjlab`, `viewer` and `distributed` need the extras of those names.
"""

from stiction import _core
from stiction._batch import Batch
from stiction._device_array import DeviceArray
from stiction._devices import Device, devices
from stiction._framing import fit_camera
from stiction._gradients import Gradient
from stiction._images import FreeCamera, Images
from stiction._model import LoadOptions, Model
from stiction._options import BatchOptions
from stiction._problem import Problem, SparseMatrix
from stiction._program import scenes
from stiction._rollout import rollout
from stiction._solve import History, Solution, SolveOptions, solve
from stiction._status import Statistics, Status
from stiction._trajectory import Trajectory
from stiction.errors import Error

__version__ = _core.version()
__all__ = [
    "Batch",
    "BatchOptions",
    "Device",
    "DeviceArray",
    "Error",
    "FreeCamera",
    "Gradient",
    "History",
    "Images",
    "LoadOptions",
    "Model",
    "Problem",
    "Solution",
    "SolveOptions",
    "SparseMatrix",
    "Statistics",
    "Status",
    "Trajectory",
    "devices",
    "fit_camera",
    "rollout",
    "scenes",
    "solve",
]
