"""Warnings of rules that are valid and cannot work. Each check has a file here, and a row in docs/rule-checks.md."""
