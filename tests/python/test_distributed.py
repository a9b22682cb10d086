import os
import secrets
import signal
import threading
import time

import numpy as np
import psutil
import pytest
import ray
from ray.cluster_utils import Cluster

import stiction
import stiction.distributed


@pytest.fixture(scope="module")
def nodes():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_AUTH_TOKEN", secrets.token_hex())  # Otherwise Ray stores one in HOME.
        local = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "object_store_memory": 100 << 20}
        cluster = Cluster()
        started = [cluster.add_node(include_dashboard=False, **local), cluster.add_node(**local)]
        ray.init(cluster.address, _node_ip_address="127.0.0.1")
        yield started
        ray.shutdown()
        cluster.shutdown()


def busy_workers(node):
    """Ray names a worker's process after the task that it is running."""
    raylet = psutil.Process(node.all_processes["raylet"][0].process.pid)
    return [
        child.pid for child in raylet.children() if "ray::_run_shard" in " ".join(child.cmdline())
    ]


def test_two_nodes_give_the_bits_of_one_process_though_a_worker_is_killed(nodes, model, wiggle):
    ctrl, masses = wiggle(75, 60), np.outer(np.linspace(0.8, 1.2, 75), model.body_mass)
    job = {"record": ["xpos"], "hold": 200, "params": {"body_mass": masses}, "keyframe": "stand"}
    killed, done = [], threading.Event()

    def kill_one():
        while not killed and not done.wait(0.01):
            if busy_workers(nodes[0]) and (victims := busy_workers(nodes[1])):
                time.sleep(0.05)
                os.kill(victims[0], signal.SIGKILL)
                killed.append(victims[0])

    threading.Thread(target=kill_one, daemon=True).start()
    spread = stiction.distributed.rollout(model, None, np.zeros(model.nv), ctrl, **job)
    done.set()
    assert killed
    alone = stiction.rollout(model, None, np.zeros(model.nv), ctrl, backend="cpu", **job)
    assert spread.keys() == alone.keys()
    for name, array in alone.items():
        np.testing.assert_array_equal(spread[name], array, name)


@pytest.mark.usefixtures("nodes")
def test_mistakes_come_back_as_they_would_at_home(model, wiggle):
    with pytest.raises(ValueError, match="1 or 5 worlds, not 3"):
        stiction.distributed.rollout(model, np.zeros((3, model.nq)), None, wiggle(5, 2))
    with pytest.raises(ValueError, match="at least one world"):
        stiction.distributed.rollout(model, None, None, wiggle(0, 2))
    with pytest.raises(ValueError, match=r"^ctrl must .* 12\), not \(40, 2, 11\)"):
        stiction.distributed.rollout(model, None, None, wiggle(40, 2)[..., 1:])
    with pytest.raises(ValueError, match="known: auto"):
        stiction.distributed.rollout(model, None, None, wiggle(5, 2), solver="magic")
    with pytest.raises(stiction.Error, match="has no GPU"):
        stiction.distributed.rollout(model, None, None, wiggle(5, 2), backend="cuda")
