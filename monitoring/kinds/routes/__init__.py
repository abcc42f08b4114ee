"""The kind AlertmanagerConfig: a namespace's routes, receivers and inhibit rules."""
