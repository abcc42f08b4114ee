"""A PromQL parser that keeps positions, so that matchers can be added and the rest stays as its author wrote it.

The library promql-parser does not serve here: it has no positions, and it accepts syntax that Prometheus refuses.
"""
