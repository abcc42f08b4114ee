"""`promstage render`: the config for manifests, with no cluster."""
