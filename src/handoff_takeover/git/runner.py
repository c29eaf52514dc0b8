"""One way to run git: an explicit folder, no inherited repository, and none of the settings that change results."""

import os
import re
import signal
import tempfile
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from subprocess import Popen
from threading import Timer
from typing import Any, NamedTuple

from handoff_takeover import processes
from handoff_takeover.errors import HandoffError, UsageError
from handoff_takeover.git import filters
from handoff_takeover.phrases import phrase
from handoff_takeover.waits import waits

OLDEST = (2, 38)  # merge-tree --write-tree

_SETTINGS = (
    "core.quotepath=false",
    "color.ui=false",
    "core.ignoreStat=false",
    "core.useReplaceRefs=false",
    "diff.relative=false",
    "log.showRoot=true",
    "merge.autostash=false",
    "rerere.enabled=false",
    "submodule.recurse=false",
    "log.showSignature=false",
    "i18n.logOutputEncoding=UTF-8",
    "gc.auto=0",
    "maintenance.auto=false",
)
NO_HOOK_FILES = "core.hooksPath=/dev/null"
_ENV = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "GIT_EDITOR": "true", "GIT_DIFF_OPTS": ""}
_ENV |= {f"GIT_{kind}_PATHSPECS": "0" for kind in ("LITERAL", "GLOB", "NOGLOB", "ICASE")}
_ENV |= {"LANGUAGE": "en"}  # for a few failures, only git's words say what the cause is
# Pass over a ref that some other tool has left broken. That is unsafe only for gc, which we never run.
_OWN_ENV = _ENV | {"GIT_REF_PARANOIA": "0"}
NOT_BARE = phrase("this checkout has `core.bare` set; run `git config core.bare false`, then the same command again")


class GitError(HandoffError):
    def __init__(self, command: str, output: str) -> None:
        self.output = filters.as_written(output).strip()
        hint = phrase("fix what git reports, then run the same command again")
        if re.search(r"Unable to create '.*\.lock': File exists", output):
            hint = phrase(
                "if no git command is running, delete that lock file yourself, then run the same command again"
            )
        if filters.is_failure(output):
            hint = phrase(
                "mend that filter; if it writes outside the worktree, list the path in `write` under [sandbox]. "
                "Then run the same command again"
            )
        if "must be run in a work tree" in output:
            hint = NOT_BARE
        super().__init__(phrase("git {command} failed: {output}", command=command, output=self.output), hint)


class TimedOut(HandoffError):
    def __init__(self, command: str, seconds: float) -> None:
        super().__init__(
            phrase("git {command} or one of its hooks timed out after {seconds:g} s", command=command, seconds=seconds),
            phrase("mend the hook that hangs, or raise `timeout` under [checks]; then run the same command again"),
        )


class Limit(NamedTuple):
    """When a command that runs the user's hooks is ended."""

    seconds: float = 1800
    is_cancelled: Callable[[], bool] = lambda: False


class Result(NamedTuple):
    status: int
    out: str
    err: str


class Git:
    """Git, in one folder."""

    def __init__(
        self,
        folder: Path,
        env: Mapping[str, str] | None = None,
        limit: Limit | None = None,
        settings: tuple[str, ...] = (),
        worktree_settings: Callable[[Path], tuple[str, ...]] = lambda _: (NO_HOOK_FILES,),
    ) -> None:
        """`settings` hold in this folder, and `worktree_settings` gives those for any other."""
        self.folder = folder
        self.env = dict(env or {})
        self.limit = limit or Limit()
        self.settings = settings
        self.worktree_settings = worktree_settings

    def __call__(self, *args: str, stdin: str | None = None) -> str:
        """The output without its last newline. A failure raises."""
        result = self.attempt(*args, stdin=stdin)
        if result.status:
            raise GitError(_subcommand(args), result.err or result.out)
        return result.out

    def names(self, *args: str) -> list[str]:
        """The fields of a command that was given `-z`."""
        return [name for name in self(*args).split("\0") if name]

    def ok(self, *args: str) -> bool:
        return self.attempt(*args).status == 0

    def attempt(self, *args: str, stdin: str | None = None, is_exact: bool = False) -> Result:
        """With `is_exact`, the output keeps its last newline."""
        # GitPython can add variables but not drop them, and runs in the current folder when its own is missing.
        dropped = [name for name in processes.REPOSITORY_VARIABLES if name in os.environ and name not in self.env]
        prefix = ["env", *each_with("-u", dropped)] if dropped else []
        settings = (*_SETTINGS, *self.settings)
        with ExitStack() as stack:
            source = None
            if stdin is not None:
                source = stack.enter_context(tempfile.TemporaryFile())
                source.write(stdin.encode(errors="surrogateescape"))
                source.seek(0)
            started = _command_layer().execute(
                [*prefix, "git", "-C", str(self.folder), *each_with("-c", settings), *args],
                istream=source,
                env=_OWN_ENV | self.env,
                as_process=True,
                start_new_session=True,  # neither Ctrl-C nor a kill of our group may leave half a checkout
            )
        process = started.proc
        started.proc = None  # or GitPython would end it on Ctrl-C
        status, out, err = _wait_for(process, _subcommand(args))
        return Result(status, out if is_exact else out.removesuffix("\n"), err.removesuffix("\n"))

    def attempt_with_limit(self, *args: str, seconds: float, stdin: str = "") -> Result:
        """For a command that can wait for the network or a key. What ssh or gpg keeps running for the user may stay."""
        return self._run_with_limit(args, [], processes.environment(), stdin, seconds, may_leave_daemons=True)

    def attempt_with_hooks(self, *args: str, prefix: list[str], env: Mapping[str, str], stdin: str) -> Result:
        """`prefix` confines the command, and `env` stands in place of our own variables."""
        return self._run_with_limit(args, prefix, env, stdin, self.limit.seconds, may_leave_daemons=False)

    def _run_with_limit(
        self,
        args: tuple[str, ...],
        prefix: list[str],
        env: Mapping[str, str],
        stdin: str,
        seconds: float,
        *,
        may_leave_daemons: bool,
    ) -> Result:
        """GitPython would end only git, and leave what that has started."""
        with tempfile.TemporaryDirectory() as folder:
            given = Path(folder, "in")
            out = Path(folder, "out")
            err = Path(folder, "err")
            given.write_bytes(stdin.encode(errors="surrogateescape"))
            status = processes.run(
                [*prefix, "git", *each_with("-c", _SETTINGS), *args],
                tree=processes.Tree.new(),
                cwd=self.folder,
                env={**env, **_ENV, **self.env},
                stdin=given,
                output=out,
                errors=err,
                timeout=seconds,
                cancelled=self.limit.is_cancelled,
                may_leave_daemons=may_leave_daemons,
            )
            if status is None:
                raise TimedOut(_subcommand(args), seconds)
            return Result(
                status, out.read_text("utf-8-sig", "replace").strip(), err.read_text("utf-8-sig", "replace").strip()
            )

    def at(self, folder: Path) -> "Git":
        """In another worktree, git runs no hook."""
        settings = self.settings if folder == self.folder else self.worktree_settings(folder)
        return Git(folder, self.env, self.limit, settings, self.worktree_settings)


def _wait_for(process: "Popen[bytes]", command: str) -> Result:
    ended = []

    def end() -> None:
        ended.append(process)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGTERM)  # git removes its lock files on this signal

    timer = Timer(waits().longest_git, end)
    timer.daemon = True
    timer.start()
    try:
        out, err = process.communicate()
    finally:
        timer.cancel()
    if ended:
        message = phrase("git {command} has hung for {seconds:g} s", command=command, seconds=waits().longest_git)
        raise HandoffError(message, phrase("look at git's filters and remotes, then run the same command again"))
    return Result(process.returncode, out.decode(errors="surrogateescape"), err.decode(errors="replace"))


def _subcommand(args: tuple[str, ...]) -> str:
    """`fetch` in `-c fetch.prune=false fetch --quiet`."""
    return next(word for word in args if not word.startswith("-") and "=" not in word)


def each_with(flag: str, values: Iterable[str]) -> list[str]:
    """The arguments that repeat a flag for each value: `-p A -p B`."""
    return [word for value in values for word in (flag, value)]


def nul_terminated(items: Iterable[str]) -> str:
    """The input of a command that was given `-z`."""
    return "".join(f"{item}\0" for item in items)


def newline_terminated(items: Iterable[str]) -> str:
    return "".join(f"{item}\n" for item in items)


def key_value_lines(lines: Iterable[str]) -> dict[str, str]:
    """Git's porcelain lines of the form `key value`. A key that stands alone has an empty value."""
    fields = {}
    for line in lines:
        key, _, value = line.partition(" ")
        fields[key] = value
    return fields


def literal(path: str) -> str:
    """A pathspec for exactly this path: `app/[id]/page.tsx` is no pattern."""
    return f":(top,literal){path}"


def without(path: str) -> str:
    """A pathspec that leaves out exactly this path."""
    return f":(top,literal,exclude){path}"


@cache
def _command_layer() -> Any:
    try:
        from git.cmd import Git as CommandLayer
    except ImportError:
        raise UsageError(phrase("git was not found on PATH"), phrase("install git 2.38 or later")) from None
    return CommandLayer("/")


def require_version() -> str:
    version = _command_layer().version_info
    spelled = ".".join(map(str, version))
    if version < OLDEST:
        raise UsageError(phrase("git {spelled} is too old", spelled=spelled), phrase("install git 2.38 or later"))
    return spelled
