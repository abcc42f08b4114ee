"""The keys of the Secret that Alertmanager's pods mount. Their sidecar imports this too."""

CONFIG_KEY = "config.yaml"
FILE_PREFIX = "file."
"""What precedes the name of each other key of the user's Secret, such as a file of templates."""
DISCARD_ALL = b"receivers:\n- name: noop\nroute:\n  receiver: noop\n"
"""The config that Alertmanager runs while it has no other."""
