"""One install from values-complete.yaml, on a cluster with no CRDs. The files share it, and the last uninstalls it."""
