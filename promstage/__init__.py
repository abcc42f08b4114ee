"""Commands, settings and wiring; the local sandbox; the sidecar."""

__version__ = "0.2.0"
