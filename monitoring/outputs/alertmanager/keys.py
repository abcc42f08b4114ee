"""The keys of the Secret and the ConfigMap that Alertmanager's pods mount. Their sidecar imports this too."""

CONFIG_KEY = "config.yaml"
FILE_PREFIX = "file."
"""What precedes the name of each other key of the user's Secret, such as a file of templates."""
ROUTES_KEY = "routes.yaml"
"""The key of the ConfigMap, which has a line for each AlertmanagerConfig."""
DISCARD_ALL = b"receivers:\n- name: noop\nroute:\n  receiver: noop\n"
"""The config that Alertmanager runs while it has no other."""
