"""The gateway: the one way to the store, the rules and Alertmanager, for callers with a Kubernetes token."""
