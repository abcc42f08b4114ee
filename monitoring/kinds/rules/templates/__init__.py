"""Go templates in the labels and annotations of alerts: whether they parse, and which queries they run."""

from monitoring.kinds.rules.templates.functions import FUNCTIONS

__all__ = ["FUNCTIONS"]
