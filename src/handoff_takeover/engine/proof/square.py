"""Running what the baseline and the lane's own test run leave open.

    |          | old tests    | new tests |
    | old code | the baseline | must fail |
    | new code | must pass    | verify    |

Each run is in a clean worktree, and only a command that ran to its end and failed by itself counts as failing without
the change. A failure is believed only if it happened alone, or repeats alone, and if the same command passes on the
lane's code afterwards: in an outage everything fails. Only `test`, `e2e` and the todos' checks are run, which have
consent already.
"""

import re
from functools import cache

from handoff_takeover.engine.checks import baseline, checker
from handoff_takeover.engine.context import CheckOutage, Takeover
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.lane import Lane
from handoff_takeover.engine.proof import recipes, test_files
from handoff_takeover.engine.proof.test_files import commands_in, path_from
from handoff_takeover.git import diffs, merging, repository
from handoff_takeover.git.repository import Change
from handoff_takeover.git.runner import Git
from handoff_takeover.language import tr

_E2E = re.compile(r"e2e|cypress|playwright|\.cy\.|\.feature$")
_RUST_TEST = re.compile(r"#\[(\w+::)?test\b")


class Runs:
    """The runs for one lane's proof."""

    def __init__(self, takeover: Takeover, lane: Lane, tested: str) -> None:
        self.takeover = takeover
        self.lane = lane
        self.tested = tested  # the commit that the lane's checks have just passed on
        self.unconfirmed: set[str] = set()  # the commands that have failed, and have not passed since

    def failure(self, commit: str, *wanted: str | None) -> e.CheckResult | None:
        broken = self._failure_alone(commit, wanted)
        if broken:
            self.unconfirmed.add(broken.command)
        else:
            self.unconfirmed.difference_update(checker.listed(wanted))
        return broken

    def rule_out_an_outage(self) -> None:
        """Raises if what has failed in these runs now fails on the lane's own work too. The lane is then tried anew."""
        if not self.unconfirmed:
            return
        takeover, lane, checks = self.takeover, self.lane, self.takeover.config.checks
        passed_before = [checks.test, *lane.checks]
        e2e = checks.e2e if checks.e2e in self.unconfirmed else None
        broken = checker.beside_others(takeover, self.tested, [*passed_before, e2e], lane, lane.topic).failure
        if not broken:
            return
        baseline.require_passing(takeover, takeover.tip(), broken)
        if broken.command == checks.e2e and broken.command not in passed_before:
            return  # this may be the lane's own fault, which is for the gate to judge
        raise CheckOutage(
            tr("waits, since its work has just passed and now fails: {verdict}", verdict=broken.verdict),
            tr("read {output}. A run keeps trying for `run.wait`. After that, run again", output=broken.output),
        )

    def _failure_alone(self, commit: str, wanted: checker.Commands) -> e.CheckResult | None:
        """What fails beside other checks may only have met them at a port or in a database."""
        first = checker.beside_others(self.takeover, commit, wanted, self.lane)
        broken = first.failure
        if not (broken and first.had_company and broken.status is not None):
            return broken
        again = checker.from_nothing(self.takeover, commit, wanted, self.lane).failure
        if not again:
            self.takeover.record(e.Flaked(broken.command, broken.output, lane=self.lane.number))
        return again

    def passes_on_new_code(self, command: str) -> bool:
        """On the lane's own commit, with no command before it. A check that needs what `test` builds never does."""
        checks, standing = self.takeover.config.checks, self.takeover.ws.standing
        is_first = command == checker.listed([checks.test, *self.lane.checks])[0]
        if is_first and standing.code_id(self.tested) == standing.code_id(self.lane.head):
            return True
        return not self.failure(self.lane.head, command)

    def is_red(self, commit: str) -> bool:
        """Whether `test` fails on that commit of the target, which the baseline or a gate has usually tested."""
        if self.takeover.ws.standing.has_baseline(commit):
            return False
        return bool(self.failure(commit, self.takeover.config.checks.test))


def measure(takeover: Takeover, lane: Lane, base: str, changes: list[Change], tested: str) -> e.Proof:
    """`tested` is the commit that the lane's checks have passed on: its own, or that merged with the target."""
    runs = Runs(takeover, lane, tested)
    git, checks = takeover.git, takeover.config.checks
    paths = [path for _, path in changes if not repository.inside(path, takeover.config.dir)]
    run = _follow(git, base, checks.test or "", paths)
    tests = [path for path in paths if test_files.is_test(path, checks.test_files, run.named)]
    code = [path for path in paths if path not in tests]
    rewritten = _rewritten(git, base, lane.head, checks.test or "", changes)
    rewritten += [tr("the script {path}", path=path) for path in code if path in run.programs]
    is_incomparable = bool(rewritten)
    proof = e.Proof(
        dict.fromkeys((todo.id for todo in lane.claimed), "reviewed"), None if tests else "unchanged", tests
    )
    if checks.proof != "off":
        proof.is_measured = True
        if code:
            test = _test_for_the_old_code(checks.test, changes, tests, rewritten)
            _without_the_change(runs, lane, base, changes, proof, test)
        if tests and checks.test:  # second, since its pass also shows that the failure above was no outage
            _with_the_old_tests(runs, lane, base, proof)
        runs.rule_out_an_outage()
        if not any(ran.command == checks.test for ran in proof.without):
            rewritten += _shortened_scripts(git, base, lane.head, tests, run)
        if not (proof.without or proof.unsure) and _adds_tests_inside_rust(git, base, lane.head, code):
            proof.unsure = tr("its new tests are inside a Rust source, and cannot be run without that source")
    if rewritten:
        proof.rewritten, proof.old_tests = rewritten, "fail"
        proof.unsure = proof.unsure or (tr("the two sides run different scripts") if is_incomparable else "")
    return proof


def _test_for_the_old_code(test: str | None, changes: list[Change], tests: list[str], rewritten: list[str]) -> str:
    """Empty if `test` could show nothing there: the lane brings no test, or has changed what the command runs."""
    if not test or rewritten:
        return ""
    brings_tests = any(kind != "D" and path in tests for kind, path in changes)
    return test if brings_tests else ""


def _shortened_scripts(git: Git, base: str, head: str, tests: list[str], run: recipes.Run) -> list[str]:
    """An emptied script passes on any code, and so may the old one. Only its lines show what was done to it."""
    scripts = [path for path in tests if path in run.programs]
    return [tr("the script {path}", path=path) for path in scripts if diffs.removes_lines(git, base, head, path)]


def _adds_tests_inside_rust(git: Git, base: str, head: str, code: list[str]) -> bool:
    sources = {path for path in code if path.endswith(".rs")}
    if not sources:
        return False
    return not sources.isdisjoint(diffs.Added(git, base, head).files_with(_RUST_TEST.search))


def _with_the_old_tests(runs: Runs, lane: Lane, base: str, proof: e.Proof) -> None:
    git, checks = runs.takeover.git, runs.takeover.config.checks
    ends = {path_from(folder, word) for folder, words in commands_in(checks.e2e) for word in words} - {""}
    of_e2e = (path for path in proof.tests if _E2E.search(path) or any(repository.inside(path, end) for end in ends))
    e2e = checks.e2e if checks.e2e and repository.existing(git, base, of_e2e) else ""
    failure = runs.failure(_mixed(git, lane.head, base, proof.tests), checks.test, e2e)
    # Some runners fail when they find no test. That is no reason to hold a project's first one.
    if failure and not any(test_files.is_test(path, checks.test_files, ()) for path in repository.files_in(git, base)):
        failure = None if runs.is_red(base) and not repository.existing(git, base, proof.tests) else failure
    proof.failure, proof.old_tests = failure, "fail" if failure else "pass"


def _without_the_change(runs: Runs, lane: Lane, base: str, changes: list[Change], proof: e.Proof, test: str) -> None:
    """Grade the todos by what fails on the old code with the new tests. `test` is empty if it could show nothing."""
    git = runs.takeover.git
    built = [todo for todo in lane.claimed if lane.results[todo.id].result == "done"]
    if not (built and (test or any(todo.checks for todo in built))):
        return
    if runs.is_red(base):
        proof.unsure = tr("`test` fails on the old code even with the old tests")
    commit = _mixed(git, base, lane.head, proof.tests)

    @cache
    def fails(command: str) -> bool:
        if not command or proof.unsure or not (ran := runs.failure(commit, command)):
            return False
        if ran.command != command:
            proof.unsure = tr("on the old code with the new tests, {verdict}", verdict=ran.verdict)
        elif ran.has_failed_by_itself:
            proof.without.append(ran)
        return ran in proof.without

    passes = cache(runs.passes_on_new_code)
    for todo in built:
        failing = (
            check for check in todo.checks if not _rewritten(git, base, lane.head, check, changes) and fails(check)
        )
        if any(map(passes, failing)):
            proof.todos[todo.id] = "proven"
        elif fails(test) and passes(test):
            proof.todos[todo.id] = "tested"
    counted = {check for todo in built if proof.todos[todo.id] == "proven" for check in todo.checks}
    counted |= {test} if "tested" in proof.todos.values() else set()
    proof.without = [ran for ran in proof.without if ran.command in counted]


def _rewritten(git: Git, base: str, head: str, command: str, changes: list[Change]) -> list[str]:
    """The scripts and recipes that `command` runs and that the lane has changed, or added to."""
    paths = [path for _, path in changes]
    old, new = (_follow(git, commit, command, paths).scripts for commit in (base, head))
    # What is new takes nothing away, unless it runs beside a script that was there, as `pretest` does.
    files = {path for path, _ in old}
    changed = (key for key in old | new if old.get(key) != new.get(key) and (key[0] in files or key in old))
    return [tr("`{name}` in {path}", name=name, path=path) for path, name in changed]


def _follow(git: Git, commit: str, command: str, paths: list[str]) -> recipes.Run:
    manifests = [path for path in paths if path.endswith("package.json")]
    return recipes.follow(command, cache(lambda path: repository.text_of(git, commit, path)), manifests)


def _mixed(git: Git, code: str, tests: str, paths: list[str]) -> str:
    """A commit with the code of one commit, and the test files at `paths` as another has them."""
    return merging.scratch_commit(git, merging.with_files(git, code, tests, paths), code) if paths else code
