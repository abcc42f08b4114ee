"""One module or folder for each command. `installation` and `terminal` hold what the commands share.

A command imports what it needs only when it runs, so that all start fast.
"""
