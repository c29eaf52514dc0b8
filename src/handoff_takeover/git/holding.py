"""Keeping `git gc` from pruning a commit that only the journal or a log names. One ref reaches all of them."""

from handoff_takeover.git import merging, repository
from handoff_takeover.git.runner import Git

_REF = "refs/handoff/held"


def hold(git: Git, commit: str) -> None:
    """The caller holds the lock of the logs."""
    held = repository.commit(git, _REF)
    if held and not repository.contains(git, commit, held):
        if repository.contains(git, held, commit):
            return
        commit = merging.scratch_commit(git, f"{commit}^{{tree}}", commit, held)
    git("update-ref", _REF, commit)
