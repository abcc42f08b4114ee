"""The sidecar of Alertmanager's pod: it checks and loads the config, takes alerts over mutual TLS, and reports."""
