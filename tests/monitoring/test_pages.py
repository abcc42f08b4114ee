"""The catalog's cache, the pages and the config hash."""

from hashlib import sha256
from io import BytesIO

import pytest

from monitoring.build.render import render_monitor
from monitoring.common.digest import hash_of_lines
from monitoring.common.problems import Problem
from monitoring.outputs.cache import RenderCache
from monitoring.outputs.nodes.output import assemble
from tests.monitoring.build import GOOGLE, STOCK, package, pods, secret, settings, settle, text

MANY = [pods({"tls": {"ca": secret()}}, name=f"m{number}") for number in range(400)]


@pytest.fixture
def catalog():
    catalog = RenderCache(render_monitor)
    settle(catalog, {each.key: each for each in MANY}, settings().context)
    catalog.take_changed()
    return catalog


def document(catalog, read=None):
    return assemble(catalog, read or settings(), {}, {}).jobs_file


def test_the_hash_is_of_the_digests_of_the_pages():
    digests = sha256(b"a\n# b\n").digest() + sha256(b"#\nc\n").digest()
    assert hash_of_lines([b"a\n", b"# b\n", b"#\n", b"c\n"]) == sha256(digests).hexdigest()[:32]


@pytest.mark.parametrize("options", [STOCK, GOOGLE], ids=["prometheus", "google"])
@pytest.mark.parametrize(
    "config", [{}, {"collection": {"kubeletScraping": {"interval": "1m"}}}], ids=["plain", "kubelet"]
)
@pytest.mark.parametrize("monitors", [[], [pods({"path": "\n#\n"})], MANY], ids=["none", "look-alike", "many"])
def test_the_sidecar_works_out_the_same_hash_from_the_text(monitors, config, options):
    found = package(monitors, config, options).config.jobs_file
    assert (found.hash, found.size) == (hash_of_lines(BytesIO(found.text())), len(found.text()))


def test_a_change_renders_one_monitor_and_makes_one_new_page(catalog):
    before, edited = document(catalog).pages, pods({"interval": "5s"}, name="m7")
    assert settle(catalog, {edited.key: edited}, settings().context) == 1
    assert catalog.take_changed() == [edited.key]
    assert len(before) > 3
    assert sum(page not in before for page in document(catalog).pages) == 1


@pytest.mark.parametrize(
    ("config", "renders"),
    [
        ({"collection": {"externalLabels": {"team": "a"}}}, 0),
        ({"collection": {"externalLabels": {"cluster": "a"}}}, 400),
    ],
)
def test_only_a_setting_that_jobs_depend_on_renders_them_again(catalog, config, renders):
    assert settle(catalog, {}, settings(config).context) == renders


def test_rendering_may_stop_part_way(catalog):
    next(catalog.render(settings(cluster="first").context))
    settle(catalog, {}, (read := settings(cluster="second")).context)
    assert document(catalog, read).text() == text(MANY, cluster="second")


def test_a_monitor_without_its_secret_leaves_no_job_and_no_reference():
    other = pods({"tls": {"ca": secret("missing")}})
    assert text([other, *MANY[:2]], options=GOOGLE, rejected={other.key: Problem((), "")}) == text(
        MANY[:2], options=GOOGLE
    )
