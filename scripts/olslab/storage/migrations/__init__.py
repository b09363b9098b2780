"""Readers of the stored formats of earlier releases. No other module knows an old format."""
