"""Messages between conversations. Standard library only, because the hook loads it."""
