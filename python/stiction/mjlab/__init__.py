"""This module runs mjlab's tasks on Stiction, with their configurations as they are.

Call `install` before an environment is made. `env.sim.batch` is then its `Batch`.
"""

from contextlib import ExitStack
from functools import partial
from typing import Any, Unpack
from unittest.mock import patch

from stiction._operands import check_names
from stiction._options import BatchOptions
from stiction.mjlab._sensors import Sensors
from stiction.mjlab._simulation import Simulation
from stiction.mjlab._terms import Terminations, compute_jacobian
from stiction.mjlab._video import OffscreenRenderer

__all__ = ["install", "uninstall"]

_replaced = ExitStack()


def install(**options: Unpack[BatchOptions]) -> None:
    """Makes each mjlab environment that is created from now on step a batch with these options.

    The backend follows the environment's device, and the precision is single.
    """
    check_names(options, BatchOptions.__annotations__.keys() - {"device", "precision", "stream"})
    uninstall()
    replacements: dict[str, Any] = {
        "envs.manager_based_rl_env.Simulation": partial(Simulation, options=options),
        "envs.manager_based_rl_env.TerminationManager": Terminations,
        "envs.manager_based_rl_env.OffscreenRenderer": OffscreenRenderer,
        "scene.scene.SensorContext": Sensors,
        "envs.mdp.actions.differential_ik.DifferentialIKAction._compute_jacobian": compute_jacobian,
    }
    for name, replacement in replacements.items():
        _replaced.enter_context(patch(f"mjlab.{name}", replacement))


def uninstall() -> None:
    """Makes the environments that are created from now on use MuJoCo Warp again."""
    _replaced.close()
