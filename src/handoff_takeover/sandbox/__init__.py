"""What a command in one of our worktrees may share with the user's checkout and machine."""
