"""The limits, protocols and histogram settings of a spec, as far as the collector supports them."""

import re

from monitoring.common.models import Json
from monitoring.common.problems import Invalid, Path, quote
from monitoring.common.text import non_empty
from monitoring.common.values import check_not_negative
from monitoring.kinds.coreos.models import Spec
from monitoring.kinds.coreos.spec import choice
from monitoring.scrape.limits import BODY, LIMITS, Bounds, body_size
from monitoring.scrape.notes import Notes
from monitoring.settings.options import Options

_CLASSIC_TEXT, _NEW_TEXT = "PrometheusText0.0.4", "PrometheusText1.0.0"
_PROTOCOLS = ("PrometheusProto", "OpenMetricsText0.0.1", "OpenMetricsText1.0.0", _CLASSIC_TEXT, _NEW_TEXT)
_COUNTS = ("keep_dropped_targets", "native_histogram_bucket_limit")
_BODY_AT = ("spec", "bodySizeLimit")
_QUANTITY = re.compile(r"([0-9]{1,18}(?:\.[0-9]{1,18})?)([mun]?)")


def require_version_3(options: Options, field: str) -> None:
    if not options.scrapes_as_version_3:
        cause = "needs Prometheus 3, and this cluster's collectors are Prometheus 2; remove it"
        raise Invalid(("spec", field), cause, "Unsupported")


def spec_settings(spec: Spec, bounds: Bounds, options: Options, notes: Notes) -> Json:
    asked = {name: _with_field(spec, name) for name in LIMITS if name != BODY}
    asked[BODY] = body_size(spec.body_size_limit, _BODY_AT), _BODY_AT
    return non_empty(
        **bounds.settings(asked, notes),
        **{name: check_not_negative(*_with_field(spec, name)) for name in _COUNTS},
        **_protocols(spec, options),
        **_histograms(spec, options),
    )


def _with_field(spec: Spec, name: str) -> tuple[int, Path]:
    return getattr(spec, name) or 0, ("spec", str(Spec.model_fields[name].alias))


def _protocols(spec: Spec, options: Options) -> Json:
    if not spec.scrape_protocols and not spec.fallback_scrape_protocol:
        return {}
    asked = (choice(each, _PROTOCOLS, ("spec", "scrapeProtocols")) for each in spec.scrape_protocols if each)
    protocols = list(dict.fromkeys(asked))
    if _NEW_TEXT in protocols:
        require_version_3(options, "scrapeProtocols")
    fallback = choice(spec.fallback_scrape_protocol, _PROTOCOLS, ("spec", "fallbackScrapeProtocol"))
    if fallback in ("", _CLASSIC_TEXT):  # Every collector falls back to this one already.
        return {"scrape_protocols": protocols}
    require_version_3(options, "fallbackScrapeProtocol")
    return {"scrape_protocols": protocols, "fallback_scrape_protocol": fallback}


def _histograms(spec: Spec, options: Options) -> Json:
    if spec.scrape_native_histograms:
        require_version_3(options, "scrapeNativeHistograms")
    if spec.convert_classic_histograms_to_nhcb:
        require_version_3(options, "convertClassicHistogramsToNHCB")
    classic = "always_scrape_classic_histograms" if options.scrapes_as_version_3 else "scrape_classic_histograms"
    factor = spec.native_histogram_min_bucket_factor
    return {
        "scrape_native_histograms": spec.scrape_native_histograms,
        "convert_classic_histograms_to_nhcb": spec.convert_classic_histograms_to_nhcb,
        "native_histogram_min_bucket_factor": factor and _bucket_factor(str(factor)),
        classic: spec.scrape_classic_histograms,
    }


def _bucket_factor(quantity: str) -> float:
    """A Kubernetes quantity, in which 1.1 is also written 1100m."""
    if match := _QUANTITY.fullmatch(quantity):
        return float(f"{match[1]}e-{3 * ' mun'.index(match[2] or ' ')}")
    raise Invalid(("spec", "nativeHistogramMinBucketFactor"), f"{quote(quantity)} is not a number such as 1.1")
