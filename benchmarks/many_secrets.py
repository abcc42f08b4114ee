"""What Secrets that are granted one by one cost the operator, and how soon it copies a rotation.

.venv/bin/python benchmarks/many_secrets.py [COUNT]
"""

import json
import os
import sys
import time
from pathlib import Path

import psutil

from tests.faults.secret_tenants import ManySecrets
from tests.support.objects import operator_config, pod_monitoring
from tests.support.plane import AuditedPlane
from tests.support.world import World, install_crds, until

IDLE_SECONDS = 60
DEFAULTS = ("--collector=prometheus", "--requeue-delay=0.5s", "--max-requeue-delay=60s")


def show(**figures):
    print(json.dumps({name: round(value, 2) for name, value in figures.items()}), flush=True)


def seconds_until(holds):
    began = time.monotonic()
    until(holds, 300)
    return time.monotonic() - began


def rotation_seconds(many, numbers, value):
    many.rotate(numbers, value)
    return seconds_until(lambda: many.are_copied(numbers, value))


def requests(plane):
    """All that the operator has sent. A watch counts when it starts."""
    entries = map(json.loads, plane.audit_log.read_text().split("\n")[:-1])
    return len({each["auditID"] for each in entries})


def measure(world, count):
    plane, many = world.plane, ManySecrets(world, count).create()
    many.grant_one_by_one("restricted")
    world.create(operator_config())
    operator = world.start(*DEFAULTS, user="restricted")
    process, sample = psutil.Process(operator.process.pid), range(0, count, count // 20)

    def cpu():
        return sum(process.cpu_times()[:2])

    started = seconds_until(lambda: world.status().get("stage") == "complete")
    assert many.are_copied(range(count), "first")
    show(secrets=count, start_seconds=started, start_cpu_seconds=cpu(), descriptors=process.num_fds())
    show(slowest_rotation_seconds=max(rotation_seconds(many, [number], "second") for number in sample[::4]))

    sent, used = requests(plane), cpu()
    time.sleep(IDLE_SECONDS)
    sent, used = requests(plane) - sent, cpu() - used
    show(idle_requests_per_second=sent / IDLE_SECONDS, idle_cpu_percent=100 * used / IDLE_SECONDS)

    plane.stop_apiserver()
    plane.start_apiserver()
    began = time.monotonic()
    world.create(pod_monitoring("fresh"))
    many.rotate(sample, "third")
    until(lambda: "shop/fresh" in world.config_text(), 300)
    show(published_after_restart_seconds=time.monotonic() - began)
    until(lambda: many.are_copied(sample, "third"), 300)
    show(rotations_after_restart_seconds=time.monotonic() - began, leases_lost=operator.log().count("lost the lease"))

    peak = int(Path(f"/proc/{process.pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024
    show(peak_mib=peak, descriptors=process.num_fds(), load=os.getloadavg()[0])


if __name__ == "__main__":
    with AuditedPlane() as control_plane:
        install_crds(control_plane)
        measure(World(control_plane), int(sys.argv[1]) if sys.argv[1:] else 2000)
