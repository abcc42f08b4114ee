"""One module or folder for each command. A command imports what it needs only when it runs, so others start fast."""
