"""`promstage explain`: follows a monitor to its samples, and names the first broken link."""
