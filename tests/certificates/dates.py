"""Imported by the operator's process. Its certificates then follow the test's clock, from TEST_DAYS_AGO days ago."""

import os
import time

from cluster.certificates import secrets
from tests.support import clock

_SECONDS_AGO = float(os.environ.get("TEST_DAYS_AGO", 0)) * 86400
secrets.time = lambda: time.time() - _SECONDS_AGO + clock.monotonic() - clock.real_monotonic()
