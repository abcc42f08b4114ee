"""The spool: the collector writes to it on loopback, and it keeps each request on disk until every export has it."""
