"""The ConfigMaps and Secrets that the outputs are written to."""
