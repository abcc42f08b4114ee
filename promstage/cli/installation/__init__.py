"""Reads a cluster with the permissions of the person who runs a command."""
