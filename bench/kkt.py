"""Times constrained forward dynamics against Pinocchio's constraintDynamics, on one core.

usage: python bench/kkt.py ROBOT[:LINK[/ROWS],...] ...

A robot is a URDF or MJCF file. The links are held, with 6 rows unless /3 follows, and a URDF with
any gets a floating base. Pinocchio is timed in a compiled loop if bench/pinocchio_loop.cpp builds,
since a call from Python would add to its time. Both work in double precision.
"""

import time
from collections.abc import Callable

WORLDS, ROUNDS = 256, 15


def best_seconds(call: Callable[[], object]) -> float:
    times = []
    for _ in range(ROUNDS):
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return min(times)
