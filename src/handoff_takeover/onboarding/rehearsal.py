"""A whole landing, rehearsed in a scratch worktree with no model: the project's commands and hooks, our messages."""

import os
import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from handoff_takeover import files
from handoff_takeover.config import FILE
from handoff_takeover.core import subjects
from handoff_takeover.core.checks import commands, setup
from handoff_takeover.core.checks.checker import CleanWorktree
from handoff_takeover.core.journal.records import CheckResult, first_failure
from handoff_takeover.core.journal.state import State
from handoff_takeover.core.lanes import unfit
from handoff_takeover.core.subjects import Subjects
from handoff_takeover.errors import HandoffError
from handoff_takeover.git import merging, repository, target, working_tree
from handoff_takeover.git.runner import GitError
from handoff_takeover.logs import entries
from handoff_takeover.logs.entries import Line
from handoff_takeover.logs.model import DONE, LOG
from handoff_takeover.logs.paths import SOURCE
from handoff_takeover.onboarding import toolchains
from handoff_takeover.phrases import Words, concat, counted, joined, listed, phrase
from handoff_takeover.text import last_words, one_line, toml_string

BRANCH = "handoff-doctor/rehearsal"
_NO_SOURCE = re.compile(r"(^|[/_.-])(tests?|specs?|e2e|conftest|setup|config|scripts|docs)([/_.-]|$)|(^|/)\.", re.I)
_MOST_TRIES = 8  # runs of a failing command, to find the ignored file that it needs


class Finding(Struct):
    check: str
    level: Literal["ok", "warning", "error"]
    message: Words
    hint: Words = ""


class Rehearsal:
    def __init__(self, worktree: CleanWorktree) -> None:
        self.worktree = worktree
        self.takeover = worktree.takeover
        self.ws, self.checks = self.takeover.ws, self.takeover.config.checks
        self.folder, self.git = worktree.folder, worktree.git
        self.tip = self.takeover.tip()

    def findings(self) -> Iterator[Finding]:
        """It stops where a run would."""
        self.worktree.check_out(self.tip)
        if broken := self.worktree.set_up() or self._run(self.checks.test, self.checks.e2e):
            yield self._diagnose(broken)
            return
        if passed := joined(
            phrase(" and "), (f"`{command}`" for command in (self.checks.test, self.checks.e2e) if command)
        ):
            yield Finding("baseline", "ok", phrase("{passed} passed in a fresh worktree", passed=passed))
        yield from self._lock_files()
        try:
            yield from self._commits()
        except HandoffError as error:
            yield Finding("commits", "error", error.message, error.hint)
        if self.checks.test:
            yield self._broken_sources()

    def _run(self, *wanted: str | None) -> CheckResult | None:
        return first_failure(self.worktree.run(wanted))

    def _diagnose(self, broken: CheckResult) -> Finding:
        """A worktree differs from the checkout by what git ignores. So that is tried."""
        output = files.tail(broken.output)
        message: Words = phrase(
            "{verdict} in a fresh worktree: {output}",
            verdict=broken.verdict,
            output=_cause(output) or phrase("it printed nothing"),
        )
        ignored = [path for kind, path in repository.dirty(self.ws.git, ignored=True) if kind in ("!!", "??")]
        absent = [
            path
            for path in ignored
            if not (os.path.lexists(self.folder / path) or repository.inside(path, self.ws.config.dir))
        ]
        installs = [path for path in absent if unfit.install_folder(self.ws.root, path)]
        wanted = toolchains.commands(self.ws.root, repository.tracked(self.ws.git)).setup
        if broken.status is None:
            hint = phrase(
                "raise `timeout` under [checks] in {file}, or stop the command from watching or waiting for input",
                file=FILE,
            )
        elif needed := self._needed(
            broken, [p for p in absent if p not in installs and not working_tree.is_cache(p)], output
        ):
            copy = ", ".join(map(toml_string, [*self.ws.config.worktrees.copy, *needed]))
            message = phrase(
                "{verdict} in a fresh worktree, which lacks your {needed}: git does not track that",
                verdict=broken.verdict,
                needed=listed(needed),
            )
            hint = phrase(
                "put `copy = [{copy}]` under [worktrees] in {file}, or have `setup` make it", copy=copy, file=FILE
            )
        elif not self.checks.setup and (wanted or installs):
            message = concat(
                message, phrase(". It lacks your {installs}", installs=listed(installs)) if installs else ""
            )
            hint = phrase(
                "put `setup = {wanted}` under [checks] in {file}",
                wanted=toml_string(wanted) if wanted else concat('"', phrase("COMMAND THAT INSTALLS THEM"), '"'),
                file=FILE,
            )
        elif broken.status == 127:
            hint = phrase("install that program, or correct the command under [checks] in {file}", file=FILE)
        else:
            hint = phrase(
                "see {output}; mend that on {target}, or correct the command in {file}",
                output=broken.output,
                target=self.takeover.target,
                file=FILE,
            )
        return Finding("baseline", "error", message, hint)

    def _needed(self, broken: CheckResult, absent: list[str], output: str) -> list[str]:
        """The fewest of the checkout's `absent` files with which the command passes, as far as a few tries can tell."""

        def passes_with(paths: list[str]) -> bool:
            self.worktree.check_out(self.tip)
            setup.copy_paths(
                self.ws.root,
                self.folder,
                working_tree.ignored_matching(self.ws.git, [f"/{p}" for p in paths]),
                keep_edits=False,
            )
            e2e = broken.command if broken.command == self.checks.e2e else ""
            return not (self.worktree.set_up() or self._run(self.checks.test, e2e))

        absent = [path for path in absent if _size(self.ws.root / path) < 10 * unfit.LARGEST]
        named = [
            path
            for path in absent
            if re.search(rf"(?<!\w){re.escape(os.path.splitext(os.path.basename(path.rstrip('/')))[0])}(?!\w)", output)
        ]
        found = next(
            (paths for paths in ([named, absent] if named != absent else [named]) if paths and passes_with(paths)), []
        )
        for _ in range(_MOST_TRIES // 2):
            halves = (found[: len(found) // 2], found[len(found) // 2 :]) if len(found) > 1 else ()
            if not (half := next(filter(passes_with, halves), None)):
                break
            found = half
        return found

    def _lock_files(self) -> Iterator[Finding]:
        for path, command in self.ws.config.merge.regenerate.items():
            hint = phrase("correct that line under [merge.regenerate] in {file}", file=FILE)
            if not repository.existing(self.git, self.tip, [path]):
                yield Finding(
                    "merge",
                    "warning",
                    phrase("{path} is no file of {target}", path=path, target=self.takeover.target),
                    hint,
                )
            elif broken := first_failure([commands.run(self.takeover, command, self.worktree.site, as_in_ci=False)]):
                yield Finding("merge", "error", concat(broken.verdict, ": ", _cause(files.tail(broken.output))), hint)
            elif any(change.path == path for change in repository.dirty(self.git)):
                message = phrase(
                    "`{command}` changes {path} though nothing else has changed, so its conflicts may need a builder",
                    command=command,
                    path=path,
                )
                yield Finding(
                    "merge", "warning", message, phrase("run that command yourself, and commit {path}", path=path)
                )
                working_tree.restore(self.git, [path])

    def _subjects(self) -> Subjects:
        """A run asks the `commit-msg` hook in the user's checkout, where nothing may be installed yet."""
        in_checkout = Subjects(self.ws.git, self.ws.config, State())
        try:
            in_checkout.require_accepted()
            return in_checkout
        except HandoffError as error:
            if not self.checks.setup:
                raise
            Subjects(self.git, self.ws.config, State()).require_accepted()
            hint = phrase("it works after `setup`, so run `{setup}` in your own checkout too", setup=self.checks.setup)
            raise HandoffError(error.message, hint) from None

    def _commits(self) -> Iterator[Finding]:
        ws, git, ours = self.ws, self.git, self._subjects()
        target.checkout_of(ws.worktrees, self.takeover.target)
        for log in (topic.log for topic in ws.planner.plan().topics.values() if topic.log.subject):
            if why := subjects.refusal(ws.git, log.subject):
                yield Finding("commits", "error", why, phrase("correct `commit:` in {path}", path=log.path))
        working_tree.start_branch(git, BRANCH, "HEAD")
        results = entries.render(
            "results", "en", facts=[("note", "a * sample  of_ours " * 9)], todos=[Line("T1", "x", "x")]
        )
        log_path = f"{ws.config.dir}/{DONE}/doctor/{LOG}"
        steps = (
            ("handoff-doctor.txt", "A change.\n", ours.of_work("doctor", "Make a change")),
            (log_path, results, ours.line("Close doctor")),
        )
        for path, text, subject in steps:
            files.replace(self.folder / path, text.encode())
            working_tree.stage(git, [path])
            try:
                working_tree.commit(git, subject)
            except GitError as error:
                said = phrase(
                    "a hook refuses our commit of {path} in a fresh worktree: {output}",
                    path=path,
                    output=last_words(error.output, 300),
                )
                if not isinstance(error, working_tree.HookRefused):
                    raise
                mend = (
                    phrase("leave {dir} out of that hook", dir=ws.config.dir)
                    if path == log_path
                    else phrase("have `setup` install what that hook needs, or mend it")
                )
                yield Finding("commits", "error", said, mend)
                return
        merging.commit_tree(git, f"{BRANCH}^{{tree}}", [self.tip, BRANCH], subjects.samples(ours.style)[-1])
        yield Finding(
            "commits",
            "ok",
            phrase('hooks and signing accept ours, such as "{style}"', style=ours.line("Land doctor")),
        )
        git("rm", "--quiet", "--force", steps[0][0])
        if self._run(self.checks.test):
            message = phrase(
                "`{test}` fails once {dir} holds a closed topic's results, so logs would stay uncommitted",
                test=self.checks.test,
                dir=ws.config.dir,
            )
            yield Finding(
                "test", "warning", message, phrase("leave that folder out of your formatter, linter or link check")
            )
        git("rm", "--quiet", "--force", log_path)

    def _broken_sources(self) -> Finding:
        """With the worktree's sources broken the tests must fail, or they test some other copy."""
        test, folder = self.checks.test or "", self.folder
        candidates = [
            p for p in repository.tracked(self.git) if not _NO_SOURCE.search(p) and not (folder / p).is_symlink()
        ]
        # What the command names is likely the test itself, so it is broken only when there is no other source.
        sources = [path for path in candidates if SOURCE.search(path)]
        sources = [path for path in sources if path not in test] or sources or [p for p in candidates if p not in test]
        for path in (path for path in sources if (folder / path).is_file()):
            files.replace(folder / path, b"}) broken on purpose by `takeover doctor` ('\n")
        if self._run(test):
            return Finding("test", "ok", phrase("it fails when the worktree's sources are broken"))
        message = phrase(
            "`{test}` still passes with {files} of the worktree broken",
            test=test,
            files=counted(len(sources), "source file"),
        )
        return Finding(
            "test",
            "error",
            message,
            phrase("it tests another copy of the code, or none: look for absolute paths and editable installs"),
        )


def _cause(output: str) -> str:
    """Most programs end with their error. Cargo, npm and uv begin with it, and end with advice."""
    end, first = last_words(output, 240), re.search(r"(?m)^(npm )?error\b.*", output)
    return f"{said} {end}" if first and (said := one_line(first[0], 160)) not in end else end


def _size(path: "os.PathLike[str]") -> int:
    below = (os.path.join(place, name) for place, _, names in os.walk(path) for name in names)
    return sum(os.lstat(file).st_size for file in (os.fspath(path), *below))
