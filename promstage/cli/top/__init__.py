"""`promstage top`: what each namespace and monitor costs, in series and in samples per second."""
