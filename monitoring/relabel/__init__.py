"""Relabel rules: how they are parsed, checked, rendered and applied."""
