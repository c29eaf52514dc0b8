"""The takeover: a journal, one pure function that says what is due, and the steps that do it."""
