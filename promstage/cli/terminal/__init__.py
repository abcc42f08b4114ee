"""The arguments, printing and errors of the commands that read a cluster."""
