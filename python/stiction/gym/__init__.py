"""This module builds Gymnasium vector environments on a batch.

Importing it registers `stiction/QuadrupedWalk-v0`, and Gymnasium's eleven MuJoCo environments under
names such as `stiction/Ant-v5`.
"""

import gymnasium

from stiction.gym._base import Array as Array
from stiction.gym._base import BatchEnv
from stiction.gym._quadruped import QuadrupedWalk
from stiction.gym._rendering import RenderOptions

__all__ = ["BatchEnv", "QuadrupedWalk", "RenderOptions"]

_STANDARD = {
    "_locomotion": "Ant HalfCheetah Hopper Humanoid HumanoidStandup Swimmer Walker2d",
    "_arms": "Pusher Reacher",
    "_pendulums": "InvertedDoublePendulum InvertedPendulum",
}


def _register() -> None:
    gymnasium.register("stiction/QuadrupedWalk-v0", vector_entry_point="stiction.gym:QuadrupedWalk")
    for module, names in _STANDARD.items():
        for name in names.split():
            theirs = gymnasium.spec(f"{name}-v5")
            gymnasium.register(
                f"stiction/{name}-v5",
                vector_entry_point=f"stiction.gym.{module}:{name}",
                max_episode_steps=theirs.max_episode_steps,
                reward_threshold=theirs.reward_threshold,
            )


_register()
