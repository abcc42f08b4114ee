"""Whether the samples of each export reach its store, from the reports of the collectors' sidecars."""
