"""A Ray cluster of two nodes, with one CPU each, that talks to nothing but 127.0.0.1."""

import os
import secrets
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from types import SimpleNamespace


@contextmanager
def loopback_cluster():
    """Gives its address, the environment that a driver needs, and `kill_second_node()`."""
    with tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as folder:
        env = os.environ | {
            "RAY_TMPDIR": folder,
            "TMPDIR": folder,
            "RAY_USAGE_STATS_ENABLED": "0",
            # On Linux too, this stops Ray from asking for a route to the internet to find its IP.
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
        }
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(
            [sys.executable, "-P", __file__], env=env, cwd=folder, **pipes
        ) as host:

            def kill_second_node():
                print(file=host.stdin, flush=True)
                assert host.stdout.readline() == "killed\n"

            address = host.stdout.readline().strip()
            assert address.startswith("127.0.0.1:")
            yield SimpleNamespace(address=address, env=env, kill_second_node=kill_second_node)


def _host_until_input_ends():
    from unittest.mock import patch

    from ray._private.node import Node
    from ray.cluster_utils import Cluster

    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    node = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "include_dashboard": False}
    quick_checks = {
        "health_check_initial_delay_ms": 0,
        "health_check_period_ms": 300,
        "core_worker_rpc_server_reconnect_timeout_max_s": 2,
        "raylet_rpc_server_reconnect_timeout_max_s": 2,
        "worker_register_timeout_seconds": 20,
    }
    # Even with the dashboard and usage statistics off, this server asks clouds' metadata
    # addresses where it is running. Tasks do not need it.
    with patch.object(Node, "start_api_server"):
        cluster = Cluster()
        try:
            cluster.add_node(
                **node, no_monitor=True, include_log_monitor=False, _system_config=quick_checks
            )
            second = cluster.add_node(**node)
            print(cluster.address, file=answers, flush=True)
            for _ in sys.stdin:
                cluster.remove_node(second, allow_graceful=False)
                print("killed", file=answers, flush=True)
        finally:
            cluster.shutdown()


if __name__ == "__main__":
    _host_until_input_ends()
