"""What earlier handoffs have left: the decisions behind a file, and what agents noticed."""
