"""Delays that double."""

import random
from dataclasses import dataclass


@dataclass
class Backoff:
    first: float
    longest: float
    attempts: int = 0

    @property
    def delay(self) -> float:
        """The present delay, with no random part. Adding one to `attempts` doubles it."""
        return min(self.first * 2.0 ** min(self.attempts, 40), self.longest)

    def next(self, at_least: float = 0) -> float:
        """Up to a fifth is added at random, so that clients that failed together do not retry together."""
        delay = self.delay * random.uniform(1, 1.2)
        self.attempts += 1
        return max(min(delay, self.longest), at_least)

    def reset(self) -> None:
        self.attempts = 0
