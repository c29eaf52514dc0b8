"""From an approved lane to the target, and on to `done/`."""
