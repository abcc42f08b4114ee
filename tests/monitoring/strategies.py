"""Hypothesis strategies for monitors and OperatorConfigs: mostly near what is valid, so that many are accepted."""

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

from monitoring.relabel.spec import PROTECTED_LABELS
from monitoring.scrape.http_models import TLS_VERSIONS
from tests.monitoring.build import SOAK, nodes, pods, secret

TRAPS = [
    *(
        "null",
        "~",
        "on",
        "010",
        "1e3",
        "<<",
        "=",
        "*a",
        "&a",
        "!a",
        "- a",
        "a: b",
        "a #b",
        "{",
        "'",
        '"',
        "\\",
        "%",
        " ",
    ),
    *(
        "\n",
        "\n#\n",
        "\n---\n",
        "\r",
        "\t",
        "\0",
        "\x1b",
        "\x7f",
        "\x85",
        "\xa0",
        "\u2028",
        "\u2029",
        "\ufeff",
        "\uffff",
    ),
    *("é", "\U0001f600", "$", "$1", "${a}", "$(NODE_NAME)"),
]
REGEX_PARTS = [
    *("a", "job", "name", "space", "null", "~", ".", ".*", "+", "?", "|", "(a)", "(?i)", "(?P<n>a)", ")|(?:", "^", "$"),
    *("[a-z]", "[^j]", "[[:word:]]", "{2}", "{1000}", "{99999999999}", "{", r"\pL", r"\C", r"\Q.\E", r"\x{85}", r"\b"),
    *("\n", "é", "$(NODE_NAME)"),
]
URL_PARTS = ["/", "/a", ":80", "?a=b", "#", "%20", "%", " ", "é", "$(NODE_NAME)"]


def examples(number):
    return settings(
        max_examples=number * (50 if SOAK else 1),
        derandomize=not SOAK,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )


def one_of(*values):
    return st.sampled_from(values)


def joined(parts, most=3):
    return st.lists(st.sampled_from(parts), max_size=most).map("".join)


def some(required=None, **optional):
    return st.fixed_dictionaries(required or {}, optional=optional)


def few(elements, least=0):
    return st.lists(elements, min_size=least, max_size=2)


def pairs(keys, values):
    return st.dictionaries(keys, values, max_size=2)


texts = one_of(*TRAPS) | joined(TRAPS) | st.text(max_size=5)
regexes = joined(REGEX_PARTS)
urls = st.tuples(one_of("http://a", "HTTPS://[::1]", "http://$(NODE_NAME)"), joined(URL_PARTS, 2)).map("".join)
names = one_of("a", "b", "null", "on", "y", "pod", "__name__", "__tmp_host", "__meta_kubernetes_namespace")
targets = st.one_of(names, names.map(str.upper), one_of(*PROTECTED_LABELS, "$1"))
secrets = st.builds(secret, one_of("null", "a.b"), one_of("on", "..", "1e3"))
rules = st.one_of(
    some(
        {"action": one_of("keep", "Drop")}, sourceLabels=few(names), regex=regexes, separator=texts, targetLabel=texts
    ),
    some({"targetLabel": targets}, sourceLabels=few(names), regex=regexes, replacement=texts),
    some({"action": st.just("hashmod"), "targetLabel": targets, "modulus": one_of(1, 7, 2**63 - 1)}),
    some(
        {"action": one_of("lowercase", "uppercase", "keepequal", "dropequal"), "targetLabel": targets},
        sourceLabels=few(names),
        regex=st.just("(.*)"),
    ),
    some({"action": one_of("labeldrop", "labelkeep"), "regex": regexes}, sourceLabels=st.just([])),
)
tls = some(ca=secrets, serverName=texts, minVersion=one_of(*TLS_VERSIONS), maxVersion=one_of("TLS12", "TLS13"))
oauth2 = some(
    {"clientID": texts, "tokenURL": texts},
    clientSecret=secrets,
    scopes=few(texts),
    endpointParams=pairs(texts, texts),
    tlsConfig=tls,
    proxyUrl=urls,
)
clients = st.one_of(
    some(tls=tls | some({"cert": secrets, "key": secrets}), proxyUrl=urls),
    some({"authorization": some(type=texts | one_of("Bearer", "BASİC"), credentials=secrets)}),
    some({"basicAuth": some(username=texts, password=secrets)}),
    some({"oauth2": oauth2}),
)
endpoints = some(
    {
        "interval": one_of("30s", "1m30s", "0", "0s", "1ms", "292y", "007s"),
        "port": one_of(1, 65535, "metrics", "null", "m.*") | regexes,
    },
    timeout=one_of("0", "1ms"),
    path=texts,
    params=pairs(texts, few(texts)),
    metricRelabeling=few(rules),
)
requirements = some({"key": texts, "operator": one_of("In", "NotIn", "Exists"), "values": few(regexes, 1)})
specs = some(
    selector=some(matchLabels=pairs(texts, regexes), matchExpressions=few(requirements)),
    targetLabels=some(
        metadata=few(one_of("pod", "node")), fromPod=few(some({"from": one_of("app", "a.b/c") | texts, "to": targets}))
    ),
    limits=some(samples=one_of(1, 2**63 - 1)),
)
_endpoint_lists = few(st.builds(dict.__or__, endpoints, clients), 1)


def monitors(name="web", namespaces=("shop", "null", "", None)):
    """The namespace "" stands for a ClusterPodMonitoring, and None for a ClusterNodeMonitoring."""

    def build(namespace, endpoints, spec):
        return (
            nodes(*endpoints, name=name, **spec)
            if namespace is None
            else pods(*endpoints, name=name, namespace=namespace, **spec)
        )

    return st.builds(build, st.sampled_from(namespaces), _endpoint_lists, specs)


_selectors = st.builds("{{{}{}`{}`}}".format, names, one_of("=", "!=", "=~", "!~"), regexes)
_exports = st.builds(dict.__or__, some({"url": urls}, name=texts, headers=pairs(one_of("null", "X-A"), texts)), clients)
configs = some(
    collection=some(
        externalLabels=pairs(names | st.just("cluster"), texts),
        filter=some({"matchOneOf": few(_selectors), "enableMatchOneOf": st.just(True)}),
        kubeletScraping=some({"interval": one_of("0", "1s")}),
        limits=some(minInterval=one_of("1s", "2m"), maxSamples=one_of(0, 5)),
    ),
    exports=few(_exports),
)
