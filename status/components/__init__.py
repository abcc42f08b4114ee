"""The workloads that promstage feeds or reports on. A new one is a module here and a line in `registry`."""
