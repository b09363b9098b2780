"""A lesson's claims, the problems that qualify them, and their ranking."""
