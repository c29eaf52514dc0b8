"""The branch that work lands on, and what git says about it.

Git outranks the journal: the user can reset, rebase or revert the target without telling us. So whether the target is
green, a lane has landed or a todo is built is decided here, once, for the scheduler and for every view.
"""
