"""Keeps the logs out of what a project publishes. It reads the tools' settings, and runs none of the tools."""
