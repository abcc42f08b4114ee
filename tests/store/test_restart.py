"""When a replica's turn comes to restart for a new CA."""

import os
import time

import pytest

from cluster.certificates.rotation import PROPAGATION
from promstage.store.restart import GAP_SECONDS, CaRestart


def write(folder, cas, seconds_ago):
    """Returns the time of the change."""
    file, at = folder / "ca.crt", int(time.time() - seconds_ago)
    file.write_text("".join(f"-----BEGIN CERTIFICATE-----\n{each}\n-----END CERTIFICATE-----\n" for each in cas))
    os.utime(file, (at, at))
    return at


def restarting(restarts, started_at):
    return [started_at < each.earliest_start() for each in restarts]


@pytest.fixture
def started_at(tmp_path):
    return write(tmp_path, "a", 10_000)


def test_the_replicas_take_turns_and_a_renewal_restarts_none(tmp_path, started_at):
    restarts = [CaRestart(tmp_path, replica) for replica in range(3)]

    write(tmp_path, "a", 5000)
    assert restarting(restarts, started_at) == [False, False, False]

    changed_at = write(tmp_path, "ba", GAP_SECONDS * 1.5)
    assert restarting(restarts, started_at) == [True, True, False]
    assert restarting(restarts, changed_at) == [False, False, False]


def test_every_replica_has_its_turn_well_before_the_next_step(tmp_path, started_at):
    restarts = [CaRestart(tmp_path, replica) for replica in (*range(50), *[None] * 50)]

    write(tmp_path, "ba", PROPAGATION.total_seconds() - 900)

    assert all(restarting(restarts, started_at))


def test_no_replica_waits_when_its_cas_are_all_gone(tmp_path, started_at):
    restart = CaRestart(tmp_path, 5)

    write(tmp_path, "b", 0)

    assert restarting([restart], started_at) == [True]


def test_a_change_while_the_sidecar_was_down_counts(tmp_path, started_at):
    write(tmp_path, "ba", 5000)

    assert restarting([CaRestart(tmp_path, 1)], started_at) == [True]
