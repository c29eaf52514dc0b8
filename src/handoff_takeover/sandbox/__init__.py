"""What a builder's code may reach: files, variables and secrets. It is meant for a sloppy agent, not a hostile one."""
