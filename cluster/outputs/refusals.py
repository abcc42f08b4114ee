"""The objects whose text is published, but which the pods that read the output leave out."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from monitoring.common.problems import Problem
from monitoring.limits.fairness import Rejections
from monitoring.outputs.alertmanager.entries import digest_of
from monitoring.outputs.rendered_config import RenderedConfig


@dataclass
class Refusals:
    """`latest` has the cause by an object's key and the digest of its text. The output's component sets it.

    The text stays published, so that the pods judge it again when something else that it depends on changes.
    """

    latest: Mapping[tuple[str, str], Problem] = field(default_factory=dict)

    def among(self, config: RenderedConfig) -> Rejections:
        """A refusal of an earlier text does not count."""
        rendered = config.cache.rendered
        return {
            key: problem
            for (key, digest), problem in self.latest.items()
            if key in rendered and key not in config.left_out and digest_of(rendered[key].text) == digest
        }
