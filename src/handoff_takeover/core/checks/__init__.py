"""Running the project's own commands."""
