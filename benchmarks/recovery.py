"""Seconds from the end of each fault until the config and every status are true again.

.venv/bin/python benchmarks/recovery.py [ROUNDS]
"""

import os
import sys
import time
from itertools import count
from statistics import median

from promstage.sandbox.processes import Process
from tests.faults import etcd
from tests.faults.account import Account
from tests.faults.truth import STOCK, converge
from tests.support.objects import CONFIG_MAP, operator_config, pod_monitoring
from tests.support.plane import AuditedPlane
from tests.support.proxy import FaultProxy
from tests.support.world import World, install_crds, until

MONITORS = 100
DEFAULTS = (STOCK, "--requeue-delay=0.5s", "--max-requeue-delay=60s")


class Faults:
    """Each method returns when the clock starts, with a change that the operator has yet to publish."""

    def __init__(self, world: World, proxy: FaultProxy, account: Account) -> None:
        self._world, self._proxy, self._account, self._edits = world, proxy, account, count()
        self.edited = pod_monitoring("app-0")
        self._kubeconfig = account.kubeconfig(proxy.url)
        self._leader = world.start(*DEFAULTS, kubeconfig=self._kubeconfig, fresh=True)

    def no_fault(self) -> None:
        self._edit()

    def config_map_deleted(self) -> None:
        self._world.delete(CONFIG_MAP)

    def api_server_restarted(self) -> None:
        self._world.plane.stop_apiserver()
        self._world.plane.start_apiserver()
        self._edit()

    def etcd_restored(self) -> None:
        etcd.back_up(self._world.plane)
        self._edit()
        converge(self._world)
        etcd.restore(self._world.plane)
        self._edit()

    def permission_given_back(self) -> None:
        self._account.allow_all(but=["podmonitorings"])
        until(lambda: not self._account.may("podmonitorings"))
        self._proxy.drop()
        self._edit()
        self._world.await_failure("config render")
        self._account.allow_all()

    def connections_silent(self) -> None:
        self._proxy.silence()
        self._edit()

    def leader_sigterm(self) -> None:
        self._add_standby().terminate()
        self._edit()

    def leader_sigkill(self) -> None:
        self._add_standby().kill()
        self._edit()

    def _add_standby(self) -> Process:
        """Returns the leader's process."""
        old, self._leader = self._leader, self._world.start(*DEFAULTS, kubeconfig=self._kubeconfig, fresh=True)
        until(lambda: "standing by" in self._leader.log() and self._leader.probe("/readyz")[0] == 200)
        return old.process

    def _edit(self) -> None:
        """Each edit is of another monitor, since the operator damps one that is edited often."""
        number = next(self._edits)
        self.edited = self._world.replace_spec(pod_monitoring(f"app-{number % MONITORS}", path=f"/{number}"))


def seconds_to_converge(world: World, edited: dict) -> float:
    """The clock stops on cheap signs, as a fresh render of every monitor would add its own time."""
    began = time.monotonic()
    monitor = world.get(edited)
    path = monitor["spec"]["endpoints"][0]["path"]

    def has_converged() -> bool:
        if not (f'"{path}"' in world.config_text() and world.verdict(monitor)):
            return False
        hash = (world.get(CONFIG_MAP) or {}).get("metadata", {}).get("annotations", {}).get("promstage/config-hash")
        status = world.status()
        return status.get("stage") == "complete" and status["config"]["hash"] == hash

    until(has_converged, 180)
    seconds = time.monotonic() - began
    converge(world, 0)
    return seconds


def main(rounds: int) -> None:
    with AuditedPlane() as plane, FaultProxy(plane) as proxy:
        install_crds(plane)
        world = World(plane)
        world.env["TEST_SILENCE_TIMEOUT"] = "on"  # Without it, the tests' wrapper lets a silent watch live for a day.
        world.create(operator_config(), *(pod_monitoring(f"app-{n}") for n in range(MONITORS)))
        with Account(world) as account:
            faults = Faults(world, proxy, account)
            for name in (name for name in vars(Faults) if not name.startswith("_")):
                times = []
                for _ in range(rounds):
                    converge(world)
                    time.sleep(3)  # Lets the backoffs of the last fault run out.
                    getattr(faults, name)()
                    times.append(seconds_to_converge(world, faults.edited))
                figures = f"median {median(times):5.1f} s, longest {max(times):5.1f} s"
                print(f"{name.replace('_', ' '):22} {figures}, load {os.getloadavg()[0]:.1f}", flush=True)
        world.close()


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 3)
