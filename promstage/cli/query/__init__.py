"""`promstage query`: PromQL against the built-in store."""
