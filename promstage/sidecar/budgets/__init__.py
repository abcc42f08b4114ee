"""Counts the series that each namespace has in the collector, and pauses a tenant before memory runs out."""
