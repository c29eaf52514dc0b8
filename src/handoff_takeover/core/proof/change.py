"""A lane's change, split into its tests and its code. Git alone says all of this: no command is run."""

import re
from collections.abc import Collection
from functools import cache

from handoff_takeover.config import Config
from handoff_takeover.git import diffs, merging, repository
from handoff_takeover.git.paths import paths_of, paths_outside
from handoff_takeover.git.repository import Change
from handoff_takeover.git.runner import Git
from handoff_takeover.phrases import Words, phrase
from handoff_takeover.suites import recipes, test_files
from handoff_takeover.suites.test_files import commands_in, path_from

_E2E = re.compile(r"e2e|cypress|playwright|\.cy\.|\.feature$")
_RUST_TEST = re.compile(r"#\[(\w+::)?test\b")


class SplitChange:
    def __init__(self, git: Git, config: Config, base: str, head: str, changes: list[Change]) -> None:
        self._git = git
        self._checks = config.checks
        self._changes = changes
        self.base = base
        self.head = head
        paths = paths_outside(paths_of(changes), config.dir)
        self._test_run = self._follow(base, config.checks.test or "", paths)
        self.tests = [
            path for path in paths if test_files.is_test(path, config.checks.test_files, self._test_run.named)
        ]
        self.code = [path for path in paths if path not in self.tests]

    @property
    def brings_tests(self) -> bool:
        """Whether it adds or edits one, and does not only delete."""
        return any(kind != "D" and path in self.tests for kind, path in self._changes)

    def old_code_with_new_tests(self) -> str:
        return self._mixed(code=self.base, tests=self.head)

    def new_code_with_old_tests(self) -> str:
        return self._mixed(code=self.head, tests=self.base)

    def rewritten_recipes(self, command: str) -> list[Words]:
        """The npm scripts and make recipes that `command` runs, and that the lane has changed or added to."""
        old = self._follow(self.base, command, paths_of(self._changes)).scripts
        new = self._follow(self.head, command, paths_of(self._changes)).scripts
        # A new script takes nothing away, unless it runs beside one that was there, as `pretest` does.
        old_files = {path for path, _ in old}
        return [
            phrase("`{name}` in {path}", name=name, path=path)
            for path, name in old | new
            if path in old_files and old.get((path, name)) != new.get((path, name))
        ]

    def rewritten_test_command(self) -> list[Words]:
        """What `test` runs, and the lane has changed as code. With any, the two sides run different things."""
        programs = [path for path in self.code if path in self._test_run.programs]
        return self.rewritten_recipes(self._checks.test or "") + _as_scripts(programs)

    def shortened_test_scripts(self) -> list[Words]:
        """An emptied script passes on any code, and so may the old one. Only its lines show what was done to it."""
        scripts = [path for path in self.tests if path in self._test_run.programs]
        return _as_scripts([path for path in scripts if diffs.removes_lines(self._git, self.base, self.head, path)])

    def changes_old_e2e_tests(self) -> bool:
        if not self._checks.e2e:
            return False
        named = {path_from(folder, word) for folder, words in commands_in(self._checks.e2e) for word in words} - {""}
        of_e2e = [path for path in self.tests if _E2E.search(path) or _is_inside_any(path, named)]
        return bool(repository.existing(self._git, self.base, of_e2e))

    def brings_the_first_tests(self) -> bool:
        old_files = repository.files_in(self._git, self.base)
        if any(test_files.is_test(path, self._checks.test_files, ()) for path in old_files):
            return False
        return not repository.existing(self._git, self.base, self.tests)

    def adds_tests_inside_rust(self) -> bool:
        sources = {path for path in self.code if path.endswith(".rs")}
        if not sources:
            return False
        return not sources.isdisjoint(diffs.Added(self._git, self.base, self.head).files_with(_RUST_TEST.search))

    def _follow(self, commit: str, command: str, changed: list[str]) -> recipes.Run:
        manifests = [path for path in changed if path.endswith("package.json")]
        return recipes.follow(command, cache(lambda path: repository.text_of(self._git, commit, path)), manifests)

    def _mixed(self, code: str, tests: str) -> str:
        """A commit with the code of one commit, and the changed test files as another has them."""
        if not self.tests:
            return code
        return merging.scratch_commit(self._git, merging.with_files(self._git, code, tests, self.tests), code)


def _as_scripts(paths: list[str]) -> list[Words]:
    return [phrase("the script {path}", path=path) for path in paths]


def _is_inside_any(path: str, places: Collection[str]) -> bool:
    return any(repository.inside(path, place) for place in places)
