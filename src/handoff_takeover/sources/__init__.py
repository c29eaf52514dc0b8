"""Just enough of a source file to take parts of it away: its comments, its functions and the tests inside it. Pure."""
