"""The CA, and the certificates with which the chart's pods identify themselves to each other."""
