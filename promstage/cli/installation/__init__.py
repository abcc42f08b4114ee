"""Reads the installed operator, its published config and its monitors, with the permissions of the user."""
