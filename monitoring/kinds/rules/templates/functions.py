"""The functions that a template may call."""

_OF_GO = "and call eq ge gt html index js le len lt ne not or print printf println slice urlquery"
_OF_PROMETHEUS = (
    "args externalURL first graphLink humanize humanize1024 humanizeDuration humanizePercentage humanizeTimestamp"
    " label match parseDuration pathPrefix query reReplaceAll safeHtml sortByLabel stripDomain stripPort strvalue"
    " tableLink title toLower toTime toUpper value"
)
FUNCTIONS_OF_GO = frozenset(_OF_GO.split())
FUNCTIONS_OF_VERSION_2 = FUNCTIONS_OF_GO | frozenset(_OF_PROMETHEUS.split())
FUNCTIONS = FUNCTIONS_OF_VERSION_2 | {"now", "toDuration", "urlQueryEscape"}
