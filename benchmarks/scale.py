"""The latency of one change, the cold start, CPU and memory, at several numbers of monitors.

A change is timed from the patch of one monitor to the ConfigMap that holds it. The floor is the same patch followed
by a write of a ready-made ConfigMap of the same size: what an operator that took no time would score.
"""

import argparse
import time
from pathlib import Path
from statistics import median

from benchmarks.rig import OURS, rig_with, show, text_of

CHANGES = 21
PLOT = Path(__file__).parents[1] / "docs" / "latency.svg"


def measure(command, count, more_crds=None):
    with rig_with(count, more_crds) as rig:
        arrivals, began = rig.arrivals(), time.perf_counter()
        operator = rig.start(command)
        first_config = arrivals.first(lambda stored: text_of(stored).count("PodMonitoring/") >= count) - began
        all_statuses = rig.await_statuses(count) - began
        operator.await_rest()
        cpu = operator.cpu_seconds()
        change = median(one_change(rig, arrivals, operator, number, count) for number in range(CHANGES))
        cpu, writes = operator.cpu_seconds() - cpu, rig.writes()
        time.sleep(5)
        peak, idle_writes, stored = operator.peak_mib(), rig.writes() - writes, rig.config()
        operator.child.kill()
        floor = median(floors(rig, stored["binaryData"], lambda number: rig.edit(number % count, f"/floor-{number}/")))
    return {
        "monitors": count,
        "change_ms": change * 1000,
        "floor_ms": floor * 1000,
        "over_floor": change / floor,
        "cpu_per_change_ms": cpu / CHANGES * 1000,
        "first_config_s": first_config,
        "all_statuses_s": all_statuses,
        "peak_mib": peak,
        "idle_writes": idle_writes,
        "stored_kib": len(stored["binaryData"]["config.yaml"]) * 3 // 4096,
    }


def one_change(rig, arrivals, operator, number, count):
    path, began = f"/change-{number}/", time.perf_counter()
    rig.edit(number * 41 % count, path)
    seconds = arrivals.first(lambda stored: path in text_of(stored)) - began
    operator.await_rest()
    return seconds


def floors(rig, content, edit):
    name = f"floor-{time.monotonic_ns()}"
    path, arrivals = "/api/v1/namespaces/gmp-system/configmaps", rig.arrivals(name)
    rig.send("POST", path, {"metadata": {"name": name}})
    for number in range(CHANGES):
        time.sleep(0.35)
        labels, began = {"number": str(number)}, time.perf_counter()
        edit(number)
        rig.send("PUT", f"{path}/{name}", {"metadata": {"name": name, "labels": labels}, "binaryData": content})
        yield arrivals.first(lambda stored, labels=labels: stored["metadata"].get("labels") == labels) - began


def plot(results):
    import matplotlib.pyplot as plt

    plt.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "promstage"}
    figure, axes = plt.subplots(figsize=(6.4, 3.6), layout="constrained")
    lines = [(name, rows, "change_ms", "o-") for name, rows in results.items() if rows]
    for name, rows, field, style in [*lines, ("the API server's floor", results["promstage"], "floor_ms", "k:")]:
        axes.loglog([row["monitors"] for row in rows], [row[field] for row in rows], style, label=name)
    axes.set(xlabel="PodMonitorings", ylabel="one change, median (ms)")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:,.0f}")
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(PLOT, metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--monitors", type=int, nargs="+", default=[100, 1000, 5000, 10_000])
    parser.add_argument("--peer", help="the command of another operator that takes the same flags")
    parser.add_argument("--peer-crds", help="a file of further CRDs that it needs")
    parser.add_argument("--peer-up-to", type=int, default=1000, help="the most monitors to give it")
    options = parser.parse_args()
    results = {"promstage": [], "peer": []}
    for count in options.monitors:
        runs = [("promstage", OURS, None)]
        if options.peer and count <= options.peer_up_to:
            runs.append(("peer", options.peer, options.peer_crds))
        for name, command, crds in runs:
            results[name].append(measure(command, count, crds))
            show(operator=name, **results[name][-1])
    plot(results)


if __name__ == "__main__":
    main()
