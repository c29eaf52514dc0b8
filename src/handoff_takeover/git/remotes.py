"""Fetching and pushing: the only git commands that use the network. No local branch or tag ever moves by them."""

from pathlib import Path

from handoff_takeover import files
from handoff_takeover.errors import UsageError, WaitingError
from handoff_takeover.git import repository
from handoff_takeover.git.repository import HEADS
from handoff_takeover.git.runner import Git, Result, TimedOut
from handoff_takeover.phrases import phrase
from handoff_takeover.text import last_words

PREFIX = "handoff/"  # of every branch that we push
_TIMEOUT = 900  # seconds; a `pre-push` hook may run a test suite


class PushRefused(WaitingError):
    """The remote was reached, and one of its rules forbids the push."""


class Remote:
    def __init__(self, git: Git, name: str, lock: Path) -> None:
        self.git = git
        self.name = name
        self.lock = lock  # a slow fetch must not take back what a push has just learned

    def url(self) -> str:
        """The remote's URL as the user wrote it."""
        if url := self.git.attempt("config", f"remote.{self.name}.url").out:
            return url
        raise UsageError(
            phrase("there is no remote `{name}`", name=self.name),
            phrase("add it, or set `remote` under [land] in handoff.toml"),
        )

    def expanded_url(self) -> str:
        """The one that git uses, after `insteadOf`."""
        return self.git("ls-remote", "--get-url", self.name)

    def tip(self, branch: str) -> str:
        return repository.tip(self.git, branch, self.name)

    def fetch(self, branch: str = "") -> None:
        """Fetch all the branches that we push, and `branch` too."""
        self.url()  # raises if there is no such remote
        specs = [f"+{HEADS}{name}:refs/remotes/{self.name}/{name}" for name in (branch, f"{PREFIX}*") if name]
        settings = ["-c", "fetch.pruneTags=false", "-c", f"remote.{self.name}.pruneTags=false"]
        options = ["--quiet", "--prune", "--no-tags", "--refmap=", "--no-write-fetch-head", "--recurse-submodules=no"]
        result = self._attempt(*settings, "fetch", *options, self.name, *specs)
        if "couldn't find remote ref" in result.err:
            raise UsageError(
                phrase("{name} has no branch `{branch}`", name=self.name, branch=branch),
                phrase("push it, or name another with --target"),
            )
        if result.status:
            message = phrase("{name} cannot be reached: {err}", name=self.name, err=last_words(result.err, 200))
            raise WaitingError(message, phrase("check the network and your login, then run again; nothing is lost"))

    def push(self, branch: str, commit: str, expected: str) -> bool:
        """Move the remote's branch forward to `commit`, or delete it if `commit` is empty.

        False when the branch is not at `expected`. An empty `expected` means that it must not exist yet.
        """
        assert branch.startswith(PREFIX)
        # The lease is only for git to compare the old value. With it, git would no longer refuse to rewrite a branch.
        assert not (commit and expected) or repository.contains(self.git, commit, expected)
        options = ["--porcelain", "--no-follow-tags", "--recurse-submodules=no"]
        lease = f"--force-with-lease={HEADS}{branch}:{expected}"
        result = self._attempt("push", *options, lease, self.name, f"{commit}:{HEADS}{branch}")
        if not result.status:
            return True
        self.fetch()
        now = self.tip(branch)
        if now == commit:  # the push went through, and only its reply was lost
            return True
        if now != expected:  # somebody else has pushed first
            return False
        message = phrase(
            "{branch} could not be pushed to {name}: {err}",
            branch=branch,
            name=self.name,
            err=last_words(result.err or result.out, 300),
        )
        error = PushRefused if "[remote rejected]" in result.out else WaitingError
        raise error(message, phrase("mend that, then run again; nothing is lost"))

    def _attempt(self, *args: str) -> Result:
        with files.Lock(self.lock):
            try:
                return self.git.attempt_with_limit(*args, seconds=_TIMEOUT)
            except TimedOut as error:
                return Result(1, "", str(error.message))


def find_branch(git: Git, name: str) -> tuple[str, str]:
    """The commit of a branch that only a remote has, as `feat/x` or as `origin/feat/x`, and its full name."""
    remotes = sorted(git("remote").split(), key=lambda remote: remote != "origin")
    as_full_name = [(remote, name.removeprefix(f"{remote}/")) for remote in remotes if name.startswith(f"{remote}/")]
    as_branch = [(remote, name) for remote in remotes]
    for remote, branch in as_full_name + as_branch:
        if commit := repository.tip(git, branch, remote):
            return commit, f"{remote}/{branch}"
    return "", ""
