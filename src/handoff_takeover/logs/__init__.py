"""Reading handoff logs, and appending to them."""
