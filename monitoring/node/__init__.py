"""Which job has which target on a pod. The sidecar imports this folder, so it uses only the standard library."""
