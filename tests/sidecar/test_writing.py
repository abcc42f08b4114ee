import gzip
import os
import signal

import pytest
import yaml

from promstage.sidecar.unpack import LONGEST_PIECE, unpack
from tests.sandbox.waiting import until
from tests.sidecar.pod import hash_of, peak_memory

CONFIG = b'a: "$(NODE_NAME) $(HOME) ${NODE_NAME} $$1"\n#\nb: $(NODE_NAME)\n'
FILLED = b'a: "node-a $(HOME) ${NODE_NAME} $$1"\n#\nb: node-a\n'
PACKED = gzip.compress(CONFIG, mtime=0)
MEMBERS = gzip.compress(CONFIG[:9], mtime=0) + gzip.compress(CONFIG[9:], mtime=0)


@pytest.mark.parametrize("stored", [CONFIG, PACKED, MEMBERS], ids=["plain", "gzip", "members"])
def test_only_the_node_name_is_filled_in_and_the_hash_is_of_the_text_before(pod, stored):
    pod.publish(stored)
    pod.start_sidecar()
    pod.await_status(written=hash_of(CONFIG), loaded=None)
    assert pod.output.read_bytes() == FILLED


def test_otel_has_its_own_key_and_nothing_is_filled_in(pod):
    pod.publish(PACKED, key="collector.yaml")
    assert pod.once("--collector=otel", node="") == 0
    assert pod.output.read_bytes() == CONFIG


def test_the_idle_config_of_otel_answers_the_charts_probe(pod):
    assert pod.once("--collector=otel") == 0
    config = yaml.safe_load(pod.output.read_text())
    assert config["service"]["extensions"] == ["health_check"]
    assert config["extensions"]["health_check"]["endpoint"] == ":13133"


@pytest.mark.parametrize("ending", [b"$(NODE_NAME)$(NODE_NAME)$\n", b"#\n", "é".encode()])
def test_an_overlong_line_may_be_cut_anywhere(tmp_path, ending):
    for length in range(LONGEST_PIECE - 30, LONGEST_PIECE + 2):
        config = b"x" * length + ending
        (tmp_path / "in").write_bytes(config)
        with (tmp_path / "in").open("rb") as stored:
            assert unpack(stored, tmp_path / "out", "n", bytes).hash == hash_of(config)
        assert (tmp_path / "out").read_bytes() == config.replace(b"$(NODE_NAME)", b"n")


@pytest.mark.parametrize("empty", [{"key": "other"}, {}], ids=["absent", "empty"])
def test_the_idle_config_never_replaces_a_real_one(pod, empty):
    pod.publish(CONFIG)
    pod.once()
    pod.publish(b"", **empty)
    assert pod.once() == 0
    assert pod.output.read_bytes() == FILLED


@pytest.mark.parametrize(
    "corrupt",
    [PACKED[:-6], PACKED[:12] + b"\xff" * 40, PACKED + b"junk", PACKED[1:]],
    ids=["short", "bits", "tail", "magic"],
)
def test_a_corrupt_config_leaves_the_last_good_output_until_the_next_good_one(pod, corrupt):
    pod.publish(b"good: 1\n")
    pod.start_sidecar()
    pod.publish(corrupt)
    pod.await_error("config.yaml is corrupt")
    assert (pod.output.read_bytes(), pod.status()["written"]) == (b"good: 1\n", hash_of(b"good: 1\n"))
    pod.publish(PACKED)
    pod.await_status(written=hash_of(CONFIG))
    pod.await_error("no process")


def test_a_corrupt_first_config_does_not_keep_the_pod_from_starting(pod):
    pod.publish(PACKED[:-6])
    assert pod.once() == 0
    assert yaml.safe_load(pod.output.read_text()) == {"scrape_configs": []}
    assert "corrupt" in pod.log()


def test_a_version_that_is_replaced_while_it_is_read_is_not_written(pod):
    pod.publish(b"")
    slow = (pod.source / "config.yaml").resolve()
    slow.unlink()
    os.mkfifo(slow)
    sidecar = pod.spawn_sidecar("--once")
    with slow.open("wb") as pipe:
        pod.publish(CONFIG)
        pipe.write(b"old: 1\n")
    assert sidecar.wait() == 0
    assert pod.output.read_bytes() == FILLED
    assert hash_of(b"old: 1\n") not in pod.log()


def test_an_ordinary_folder_serves_as_the_source_and_a_deleted_output_comes_back(pod, tmp_path):
    pod.start_sidecar(f"--source={tmp_path}")
    (tmp_path / "config.yaml").write_bytes(CONFIG)
    pod.await_status(written=hash_of(CONFIG))
    pod.output.unlink()
    until(pod.output.exists)
    assert pod.output.read_bytes() == FILLED
    until(lambda: pod.log().count("wrote the config") == 2)


@pytest.mark.parametrize(
    "line", [b"- {job: $(NODE_NAME), pad: " + b"x" * 996 + b"}\n", b"x" * 1024], ids=["lines", "one"]
)
def test_128_mib_pass_through_in_less_than_2_more_than_a_small_config(pod, line):
    pod.publish(small := b"scrape_configs: []\n")
    sidecar = pod.start_sidecar()
    pod.await_status(written=hash_of(small))
    before = peak_memory(sidecar)
    pod.publish(gzip.compress(line * 1024) * 128)
    until(lambda: pod.status()["written"] != hash_of(small))
    assert pod.output.stat().st_size > 120 * 2**20
    assert peak_memory(sidecar) < min(before + 2 * 2**20, 33 * 2**20)


def test_sigterm_ends_it_cleanly(pod):
    sidecar = pod.start_sidecar()
    sidecar.send_signal(signal.SIGTERM)
    assert sidecar.wait(60) == 0


@pytest.mark.parametrize(
    ("flags", "node", "said"),
    [
        ([], "", "NODE_NAME"),
        ([], 'a"b', "NODE_NAME"),
        (["--listen=nowhere"], "n", "is not like :19091"),
        (["--collector-url=127.0.0.1"], "n", "is not like http://"),
        (["--scrape-account=scraper"], "n", "is not like gmp-system/"),
        (["--collector=otel", "--metrics-listen=:19090"], "n", "are for Prometheus"),
        (["--min-reload-interval=-1"], "n", "number of seconds"),
        (["--source=/no/such/folder"], "n", "/no/such/folder"),
        (["--output=/no/such/folder/config.yaml"], "n", "cannot write /no/such/folder"),
    ],
)
def test_bad_settings_are_named_without_a_traceback(pod, flags, node, said):
    assert pod.once(*flags, node=node) != 0
    assert said in pod.log()
    assert "Traceback" not in pod.log()


@pytest.mark.parametrize("key", ["credentials_file", "filename"])
def test_a_config_for_otel_waits_for_the_secrets_that_it_names(pod, key):
    config = b'auth: {"%s":"/etc/secrets/secret_a"}\n' % key.encode()
    pod.publish(CONFIG, key="collector.yaml")
    pod.once("--collector=otel")
    pod.publish(config, key="collector.yaml")
    pod.once("--collector=otel")
    assert pod.output.read_bytes() == CONFIG
    pod.publish(config, key="collector.yaml", secret_a=b"token")
    pod.once("--collector=otel")
    assert pod.output.read_bytes() == config
