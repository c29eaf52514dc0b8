"""The takeover: its journal, what is due, and the steps that do it."""
