"""An edit of a monitor, a Service and a rule object in a cluster that has many of all three, with outputs in parts.

Half of the monitors are PodMonitorings. The others are ServiceMonitors with two Services each.
"""

import argparse
import time
from itertools import chain
from random import Random
from statistics import median

from benchmarks.rig import NAMESPACES, OURS, monitor, rig_with, service, service_monitor, show, text_of
from benchmarks.scale import CHANGES, floors
from tests.parts.objects import reading_daemonset
from tests.rules.objects import rules
from tests.support.objects import OPERATOR_CONFIG, resource
from tests.support.world import path_of


def rule_object(number, summary="{{ $labels.pod }} fails"):
    words = Random(number)
    selector = f'app_{words.getrandbits(32):x}_requests_total{{code=~"5.."}}'
    alerts = (
        {
            "alert": f"App{number}Rule{each}",
            "expr": f"sum by (pod) (rate({selector}[5m])) > {words.randrange(100)}",
            "for": "10m",
            "labels": {"severity": "page"},
            "annotations": {"summary": summary, "runbook_url": f"https://example.com/{words.getrandbits(128):x}"},
        }
        for each in range(5)
    )
    return rules(*alerts, kind="PrometheusRule", name=f"app-{number}", namespace=f"team-{number % NAMESPACES}")


def evaluator():
    """Without it, each rule object gets an Event that nothing evaluates it."""
    return resource("apps/v1", "StatefulSet", "gmp-system", "rule-evaluator", spec=reading_daemonset()["spec"])


def edited_service(number, marker):
    return service(number) | {"spec": {"selector": {"release": marker}}}


EDITS = {
    "PodMonitoring": lambda number, marker: monitor(number, path=f"/{marker}"),
    "ServiceMonitor": lambda number, marker: service_monitor(number, path=f"/{marker}"),
    "Service": edited_service,
    "PrometheusRule": rule_object,
}


def measure(count):
    def is_complete():
        status = rig.send("GET", path_of(OPERATOR_CONFIG)).json().get("status", {})
        accepted = [each["monitors"]["accepted"] for each in status.get("outputs", ()) if each["name"] == "rules"]
        return (status.get("stage"), status.get("monitors", {}).get("jobs"), accepted) == expected

    def edit(kind, number, marker):
        edited = EDITS[kind](number * 41 % (count // 4), marker)
        rig.send("PATCH", path_of(edited), {"spec": edited["spec"]})

    def one_change(kind, number):
        marker, began = f"{kind}-{number}-x", time.perf_counter()
        edit(kind, number, marker)
        seconds = arrivals.first(lambda stored: marker in text_of(stored)) - began
        operator.await_rest()
        return seconds

    half, expected, figures = count // 2, ("complete", count * 3 // 2, [count // 4]), {}
    with rig_with(half, in_parts=True) as rig:
        rig.read_coreos_kinds()
        of_monitors = ((service_monitor(number), service(number), service(number, "-b")) for number in range(half))
        rig.create([evaluator()])
        rig.create(chain(*of_monitors, map(rule_object, range(count // 4))))
        began, operator = time.perf_counter(), rig.start(OURS, "--collector=prometheus")
        while not is_complete():
            time.sleep(1)
        complete = time.perf_counter() - began
        operator.await_rest()
        arrivals = rig.arrivals("")
        for kind in EDITS:
            cpu = operator.cpu_seconds()
            change = median(one_change(kind, number) for number in range(CHANGES))
            figures[kind] = change, (operator.cpu_seconds() - cpu) / CHANGES, arrivals.latest["binaryData"]
        show(monitors=count, all_statuses_s=complete, peak_mib=operator.peak_mib())
        operator.child.kill()
        for kind, (change, cpu, part) in figures.items():
            floor = median(floors(rig, part, lambda number, kind=kind: edit(kind, number, "floor")))
            show(
                edit=kind, change_ms=change * 1000, floor_ms=floor * 1000, over_floor=change / floor, cpu_ms=cpu * 1000
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--monitors", type=int, nargs="+", default=[1000, 20_000])
    for each in parser.parse_args().monitors:
        measure(each)
