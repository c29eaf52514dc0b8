"""Running the repository's git hooks, which often run the project's code. Each is confined.

Our own git commands run no hook in a worktree. For a commit, git makes a trial commit in a private git folder, with all
hooks and no signature. We then make the real one from its tree and its message, with the user's signature and no hook.
"""

import os
import re
import shlex
from functools import cached_property
from pathlib import Path

from handoff_takeover import files
from handoff_takeover.core.confinement import Confinement
from handoff_takeover.core.secrets import Secrets
from handoff_takeover.git import private_repository, repository, working_tree
from handoff_takeover.git.deleting import delete_tree
from handoff_takeover.git.private_repository import PrivateRepositories
from handoff_takeover.git.runner import Git, GitError, Result
from handoff_takeover.git.worktree_settings import WorktreeSettings
from handoff_takeover.sandbox import kernel
from handoff_takeover.sandbox.sandbox import Sandbox

_OF_A_COMMIT = ("pre-commit", "prepare-commit-msg", "commit-msg", "post-commit")
_OF_ANY_COMMAND = ("reference-transaction", "post-index-change")
_TRIAL_COMMIT = ("commit", "--quiet", "--allow-empty", "--no-gpg-sign", "--cleanup=whitespace", "--file=-")
_RUN = ("hook", "run", "--ignore-missing")


class HookRefused(GitError):
    """One of the repository's hooks has said no to a commit."""


class GitHooks:
    def __init__(
        self,
        git: Git,
        settings: WorktreeSettings,
        confinement: Confinement,
        private: PrivateRepositories,
        secrets: Secrets,
    ) -> None:
        self._git = git
        self._settings = settings
        self._confinement = confinement
        self._private = private
        self._secrets = secrets

    @cached_property
    def folder(self) -> Path:
        """That of the user's checkout."""
        return repository.git_path(Git(self._git.folder), "hooks")

    @property
    def folder_in_each_worktree(self) -> str:
        """With a relative `core.hooksPath`, each worktree looks for the hooks in a folder of its own. Else empty."""
        checkout = self._git.folder
        if self.folder.is_relative_to(checkout) and not self.folder.is_relative_to(self._private.common):
            return str(self.folder.relative_to(checkout))
        return ""

    def exists(self, name: str, worktree: Path | None = None) -> bool:
        """By default, in the user's checkout."""
        folder = worktree / self.folder_in_each_worktree if worktree and self.folder_in_each_worktree else self.folder
        return os.access(folder / name, os.X_OK) or any(name in hook.events for hook in self._settings.configured_hooks)

    def prepare_commit(self, git: Git, message: str, topic: str = "", port: int = 0) -> str:
        """Run the hooks of a commit of what is staged. They may change the index, and the message that is returned."""
        if not any(self.exists(name, git.folder) for name in _OF_A_COMMIT):
            return message
        staged = working_tree.staged(git)
        try:
            return self._try_commit(git, message, topic, port)
        except HookRefused:
            if not working_tree.stage_again(git, staged):
                raise
        return self._try_commit(git, message, topic, port)

    def judge_message(self, git: Git, message: str) -> Result:
        """Ask the `commit-msg` hook, which cannot write the checkout that it runs in."""
        if not self.exists("commit-msg", git.folder):
            return Result(0, "", "")
        with self._private.of(git, f"message-{os.urandom(4).hex()}") as private:
            private.borrow_hooks()
            private.git.attempt("add", "--update")  # pre-commit would otherwise try to put the unstaged edits away
            file = private.folder / "COMMIT_EDITMSG"
            file.write_bytes(f"{message}\n".encode(errors="replace"))
            sandbox = self._confinement.sandbox(git.folder, [private.folder])
            return self._run(private.git, sandbox, *_RUN, "commit-msg", "--", str(file))

    def run_post_merge(self, checkout: Git) -> None:
        """As `git merge` does, we ignore its status. It may write that checkout, since that is what it is for."""
        if self.exists("post-merge", checkout.folder):
            self._run(checkout, self._sandbox_of_checkout(checkout), *_RUN, "post-merge", "--", "0")

    def confine_those_of_the_checkout(self) -> None:
        """Our git commands there set off two hooks, which may run code that has just landed. Each gets a wrapper."""
        names = [name for name in _OF_ANY_COMMAND if os.access(self.folder / name, os.X_OK)]
        configured = [hook for hook in self._settings.configured_hooks if set(hook.events) & set(_OF_ANY_COMMAND)]
        if not (names or configured) or (kernel.obstacle() and not kernel.is_off()):  # such a machine runs no builder
            return
        wrappers = self._private.common / "handoff/hooks"
        delete_tree(wrappers)
        settings = [f"core.hooksPath={wrappers}"]
        for name in names:
            self._write_wrapper(wrappers / name, ["/usr/bin/env", str(self.folder / name)])
        for number, hook in enumerate(configured):
            wrapper = wrappers / f"configured-{number}"
            self._write_wrapper(wrapper, ["/bin/sh", "-c", f'{hook.command} "$@"', hook.name])
            settings.append(f"hook.{hook.name}.command={shlex.quote(str(wrapper))}")
        self._git.settings = tuple(settings)

    def _write_wrapper(self, wrapper: Path, command: list[str]) -> None:
        start = shlex.join(self._sandbox_of_checkout(self._git).wrap(command))
        # Git gives a hook variables of its own, and a shell can only unset a plain name.
        withheld = [name for name in self._confinement.withheld() if re.fullmatch(r"(?!GIT_)[A-Za-z_]\w*", name, re.A)]
        unset = shlex.join(["unset", "-v", "OLDPWD", *sorted(withheld)])
        files.replace(wrapper, os.fsencode(f'#!/bin/sh\n{unset}\nexec {start} "$@"\n'))
        wrapper.chmod(files.OWNER_ONLY)

    def _sandbox_of_checkout(self, checkout: Git) -> Sandbox:
        return self._confinement.sandbox(checkout.folder, [checkout.folder, self._private.common])

    def _try_commit(self, git: Git, message: str, topic: str, port: int) -> str:
        writable = self._confinement.worktree_with_entry(git.folder)
        with self._private.of(git) as private:
            private.borrow_hooks()
            sandbox = self._confinement.sandbox(git.folder, [*writable, private.folder], topic=topic, port=port)
            with private_repository.in_place(private, git.folder):
                result = self._run(git, sandbox, *_TRIAL_COMMIT, stdin=message)
            if result.status:
                raise HookRefused("commit", result.err or result.out)
            private.take_index("HEAD")
            return self._secrets.mask(private.git("log", "-1", "--format=%B"))

    def _run(self, git: Git, sandbox: Sandbox, *args: str, stdin: str = "") -> Result:
        status, out, err = git.attempt_with_hooks(*args, prefix=sandbox.wrap([]), env=sandbox.env, stdin=stdin)
        return Result(status, self._secrets.mask(out), self._secrets.mask(err))
