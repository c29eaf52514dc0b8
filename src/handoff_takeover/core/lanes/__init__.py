"""A lane's branch and worktree, from opening to clean-up."""
