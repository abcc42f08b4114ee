"""`promstage diff`: compares the published config with the one that some manifests would give."""
