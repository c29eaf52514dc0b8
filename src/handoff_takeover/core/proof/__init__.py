"""What shows that a todo is done: its tests fail without the change, and the old tests pass with it."""
