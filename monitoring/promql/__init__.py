"""A PromQL parser whose tree keeps positions, so that matchers can be added and the rest stays as it was written."""
