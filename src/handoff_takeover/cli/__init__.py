"""The commands: parse arguments, call the library, print. Each imports what it needs when it runs, to start fast."""
