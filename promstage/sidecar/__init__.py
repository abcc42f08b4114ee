"""Runs beside each collector, gives it its config and sends its samples. It is on every node, so it must stay small."""
