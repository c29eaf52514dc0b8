"""The scout: an agent that reads what the parser cannot, and looks across the logs."""
