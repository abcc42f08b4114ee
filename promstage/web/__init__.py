"""What the HTTP servers of promstage's pods have in common."""
