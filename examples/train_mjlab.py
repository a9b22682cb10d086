"""Runs mjlab's own training program on Stiction. It takes the same arguments, such as

Mjlab-Velocity-Flat-Unitree-Go1 --env.scene.num-envs 512 --agent.logger tensorboard
"""

from mjlab.scripts.train import main

import stiction.mjlab

if __name__ == "__main__":
    stiction.mjlab.install()
    main()
