"""Runs beside each collector, unpacks its config and reloads it. It runs on every node, so it must stay small."""
