"""A project's test suite, going by its files: which files are tests, and what the `test` command runs. Pure."""
