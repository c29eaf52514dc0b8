"""The sandbox of each command that runs a builder's code in this repository. `docs/confinement.md` has the rules."""

import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from handoff_takeover import processes
from handoff_takeover.agents.protocol import Access
from handoff_takeover.config import FILE, Config
from handoff_takeover.core.consent_file import Command, Consent
from handoff_takeover.git.deleting import delete_tree
from handoff_takeover.git.worktrees import Worktrees
from handoff_takeover.sandbox import environment, git_settings, kernel, places, secrets, variables
from handoff_takeover.sandbox.policy import Policy
from handoff_takeover.sandbox.sandbox import Sandbox
from handoff_takeover.text import digest, toml_string

_KEYS = ("write", "read", "env")


def openings(config: Config) -> list[Command]:
    """The entries under `[sandbox]`. Each needs consent."""
    return [_opening(key, entry) for key in _KEYS for entry in getattr(config.sandbox, key)]


def _opening(key: str, entry: str) -> Command:
    return Command(FILE, f"sandbox.{key} = [{toml_string(entry)}]")


class Confinement:
    def __init__(self, worktrees: Worktrees, lanes_folder: Path, config: Config, consent: Consent) -> None:
        self._worktrees = worktrees
        self._checkout = worktrees.git.folder
        self._lanes_folder = lanes_folder
        self._config = config
        self._consent = consent

    def sandbox(
        self,
        folder: Path,
        write: Iterable[Path],
        *,
        topic: str = "",
        port: int = 0,
        command: str = "",
        access: Access | None = None,
        mail: Iterable[Path] = (),
    ) -> Sandbox:
        """For a command that starts in `folder`, and may write `write` besides temp and the caches.

        `access` is what an agent program needs for itself. In the folders of `mail` it may add, and delete nothing.
        """
        access = access or Access()
        ours = processes.environment()
        for_commands = variables.inherited(ours, self._agreed("env"))
        env = variables.inherited(ours, [*self._agreed("env"), *access.variables])
        login = [name for name in env if name not in for_commands and secrets.suggests_credential(name)]
        if folder != self._checkout:
            env = environment.of_worktree(env, self._checkout, self._config.checks, folder, topic, port, command)
        policy = self.policy(write, access)._replace(add_only=[path.resolve() for path in mail])
        is_tmp_closed = not policy.may_make_files_in(Path("/tmp").resolve())
        env |= environment.of_temp(env, self._temp_folder(policy), is_tmp_closed=is_tmp_closed)
        env |= git_settings.as_variables(ours, self._git_settings(folder))
        return Sandbox(policy, env, login)

    def policy(self, write: Iterable[Path] = (), access: Access | None = None) -> Policy:
        access = access or Access()
        writable = [*write, self._worktrees.lock]  # `handoff sessions` takes that lock
        for name in (*self._agreed("write"), *access.write):
            if path := self._path(name):
                places.make(path, is_folder=places.names_a_folder(name))
                writable.append(path)
        readable = filter(None, map(self._path, [*self._agreed("read"), *access.read]))
        policy = places.policy(writable, readable, self._guarded())
        if self._temp_folder(policy) == self._own_temp:
            places.make_own_folder(self._own_temp)
            policy.write.append(self._own_temp)
        return policy

    def prefix_for_filters(self, worktree: Path) -> list[str]:
        """Only their writing is confined, since a filter that decrypts needs the user's keys and variables."""
        if kernel.is_off() or kernel.obstacle():  # a machine that cannot confine runs no builder
            return []
        policy = self.policy([worktree])._replace(hidden=[])
        return [*kernel.prefix(policy), "env", f"TMPDIR={self._temp_folder(policy)}"]

    def worktree_with_entry(self, worktree: Path) -> list[Path]:
        """With its own index, `git status`, `restore` and `mv` work. Objects, refs and config stay closed."""
        entry = self._worktrees.private_folder(worktree)
        return [worktree, entry] if entry else [worktree]

    def withheld(self) -> set[str]:
        """The names of the user's variables that commands do not get."""
        return os.environ.keys() - variables.inherited(os.environ, self._agreed("env")).keys()

    def remove_temp(self) -> None:
        delete_tree(self._own_temp)

    @property
    def _common(self) -> Path:
        return self._worktrees.here.common

    def _agreed(self, key: str) -> list[str]:
        """An entry that has come with a pull or a landing counts for nothing until the user has agreed to it."""
        entries: tuple[str, ...] = getattr(self._config.sandbox, key)
        return [entry for entry in entries if not self._consent.missing([_opening(key, entry)])]

    def _path(self, name: str) -> Path | None:
        """A relative one counts from the checkout."""
        return places.expand(name if name.startswith(("$", "~")) else os.path.join(self._checkout, name))

    def _guarded(self) -> list[Path]:
        """These may lie in a folder that is writable, as when the repository is in /tmp."""
        remotes = git_settings.local_remotes(self._checkout, self._remote_urls)
        return [Path.home(), self._checkout, self._common, self._lanes_folder, *self._other_checkouts, *remotes]

    def _temp_folder(self, policy: Policy) -> Path:
        return places.temp_folder() if policy.may_make_files_in(places.temp_folder()) else self._own_temp

    @property
    def _own_temp(self) -> Path:
        """Its name is short, since the path of a socket in it has a limit of about 100 bytes."""
        return places.temp_folder() / f"handoff-{digest(str(self._common))[:10]}"

    def _git_settings(self, folder: Path) -> list[git_settings.Setting]:
        settings = git_settings.against_pushing(self._remote_urls)
        if folder != self._checkout and (self._common / "lfs").is_dir():
            # Even `git status` writes to that store, and the user's may hold files that were never pushed.
            settings.append(("lfs.storage", str(self.worktree_with_entry(folder)[-1] / "lfs")))
        return settings

    @cached_property
    def _remote_urls(self) -> list[git_settings.Setting]:
        return git_settings.remote_urls(self._worktrees.git)

    @cached_property
    def _other_checkouts(self) -> list[Path]:
        return [path for path in self._worktrees.folders() if path.parent != self._lanes_folder]
