"""Guesses that make a draft of a log which does not follow our format, and `accounting`, which says when it is one.

The guesses are part of the stored format: `takeover read --accept` stores a digest and no items, so an accepted log is
guessed at again on every read. A changed guess changes the todos of logs that people have already accepted.
"""
