"""`promstage alerts` and `promstage silence`."""
