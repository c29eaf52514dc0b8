"""The host of pull requests, through the user's own `gh`."""
