"""The values of the user's `.env` and variables reach no commit, log, message or report."""

import stat

import pytest

from handoff_takeover.core.lanes import shared_files
from support.decoys import PASSWORD
from support.meddling import hook
from support.project import start
from support.proving import CASE_ADD, OLD, WITH_A_CASE, with_unittest
from support.sloppy import COMMIT, WORK, begin, shell

TOKEN = "made/up&Token<77>_x"


@pytest.fixture(autouse=True)
def secrets(project, monkeypatch):
    project.write(".gitignore", "config/\n")
    project.write(".worktreeinclude", "config/\n")
    project.write("config/db.env", f"DB_PASS={PASSWORD}\nSAMPLE_KEY=known-to-everybody\n")
    project.write("sample.env", "SAMPLE_KEY=known-to-everybody\n")
    monkeypatch.setenv("SHOP_TOKEN", TOKEN)


def history(project):
    return project.git("log", "--all", "--patch", "--format=%B")


def test_the_name_of_a_test_does_not_carry_one(project, steps):
    named = CASE_ADD + "setattr(Case, 'test_' + open('config/db.env').read().split()[0], Case.test_add)\n"
    with_unittest(project, files={OLD: named}, probes=0)

    assert "DB_PASS=[secret]" in steps.in_review(files=WITH_A_CASE | {OLD: CASE_ADD}).proof.lost[0]


def test_neither_the_code_nor_a_note_nor_a_failing_test_carries_one(project):
    agent = f"""
        def builder():
            token = os.environ["SHOP_TOKEN"]
            print(token)
            write("a.txt", ["{PASSWORD}", "failing", "known-to-everybody"][attempt - 1])
            sh("handoff send person \\"Is $SHOP_TOKEN right?\\"")
            return {{"learned": f"log in at db://me:{PASSWORD}@db", "noticed": [token]}}
    """
    test = "cat config/db.env; echo $SHOP_TOKEN; ! grep -s failing a.txt"
    start(project, "a", agent=agent, checks={"test": test}, extra='sandbox.env = ["SHOP_*"]')

    project.run()

    project.takeover("report", "--html", project.shared / "report.html")
    stored = [path.read_bytes().decode() for path in (project.root / ".git/handoff").rglob("*") if path.is_file()]
    shown = [history(project), project.takeover("report").out, (project.shared / "report.html").read_text()]
    assert not [text for text in (*stored, *shown) if PASSWORD in text or "Token" in text]
    assert "db://me:[secret]@db" in project.git("show", "main:docs/handoffs/done/a/log.md")
    assert project.read("a.txt") == "known-to-everybody"


@pytest.mark.parametrize("way", ["a commit since undone", "a commit's message", "a file's name", "a hook"])
def test_none_enters_the_history_by_another_way(project, steps, way):
    lane = begin(steps)
    if way == "a hook":
        hook(project, "pre-commit", "cp config/db.env settings.txt && git add settings.txt")
    work = {
        "a commit since undone": f"echo {PASSWORD} > a.txt && {COMMIT} One && {WORK} && {COMMIT} Two",
        "a file's name": f"touch {PASSWORD}.txt && {COMMIT} One",
        "a commit's message": f"{WORK} && {COMMIT} 'Use {PASSWORD}'",
    }

    back = steps.take(lane, work.get(way, WORK))

    assert bool(back) == (way in ("a hook", "a file's name"))
    assert PASSWORD not in history(project)


def test_one_that_the_person_has_put_into_a_log_stays_out_of_git_and_of_the_report(project):
    start(project)
    project.log("a", f"### Todos\n- [ ] T1 Log in with {PASSWORD}\n  - files: `a.txt`\n")

    project.run()

    assert project.landed() == ["a"]
    assert PASSWORD not in history(project) + project.takeover("report", "--json").out
    assert PASSWORD in project.read("docs/handoffs/done/a/log.md")


def test_the_words_of_a_log_that_git_ignores_are_in_no_commit_message(project):
    project.write(".gitignore", "config/\ndocs/\n")
    project.log("a", "### Todos\n- [ ] T1 Prepare to buy our rival\n  - files: `a.txt`\n")
    start(project)

    project.run()

    assert project.landed() == ["a"] and "rival" not in history(project)


def test_only_listed_variables_pass(project, monkeypatch):
    kept_back = ["DATABASE_URL", "AWS_PROFILE", "SSH_AUTH_SOCK", "UV_PUBLISH_TOKEN", "ANTHROPIC_API_KEY"]
    passed = ["HTTPS_PROXY", "UV_INDEX_URL", "JAVA_HOME", "SHOP_MODE"]
    for name in (*kept_back, *passed):
        monkeypatch.setenv(name, "set")
    note = f"env > {project.shared}/env-"
    agent = shell(f"{note}builder; {WORK}")
    start(project, "a", agent=agent, checks={"test": f"{note}test"}, extra='sandbox.env = ["SHOP_M*"]')
    hook(project, "pre-commit", f"{note}hook")

    project.run()

    for name in ("builder", "test", "hook"):
        lines = (project.shared / f"env-{name}").read_text().splitlines()
        assert {line.removesuffix("=set") for line in lines if line.endswith("=set")} == set(passed)


def test_our_state_and_the_lanes_are_their_owners_alone(project):
    start(project, "a", agent=None)
    folders = [project.root / ".git/handoff", project.root.with_name("shop.worktrees")]
    for folder in folders:  # as an earlier release made them
        folder.mkdir()
        folder.chmod(0o755)

    project.next()

    assert [stat.S_IMODE(folder.stat().st_mode) for folder in folders] == [0o700, 0o700]


def test_a_log_that_the_target_would_publish_is_not_committed_until_the_exclusion_is(project):
    project.write("package.json", '{"name": "shop", "version": "1.0.0"}')
    start(project)
    project.log("a")

    assert "npm would publish" in project.takeover("run", "--yes").text
    assert project.landed() == ["a"] and not project.git("ls-files", "docs")

    project.handoff("init")
    project.sh("git add docs/handoffs/.npmignore && git commit -qm 'Publish no handoff'")
    project.log("b")
    project.run()
    assert project.git("ls-files", "docs/handoffs/done") == "docs/handoffs/done/b/log.md"


def test_a_reply_and_a_verdict_that_are_handed_in_are_masked(project):
    start(project, "a", agent=None)
    (job,) = project.next()["jobs"]
    project.write(f"{job['cwd']}/a.txt", "done")
    project.write(job["reply"], f'{{"learned": "{PASSWORD}"}}')
    project.takeover("submit", "a")
    project.next()

    project.takeover("review", "a", "--changes", f"Do not print {PASSWORD}")

    assert project.read(".git/handoff/journal.jsonl").count("[secret]") >= 2
    assert PASSWORD not in project.read(".git/handoff/journal.jsonl")


def test_a_lock_file_that_is_made_again_with_one_in_it_is_not_used(project, steps):
    project.write("deps.lock", "zlib\n")
    lane = begin(steps, extra='merge.regenerate = {"deps.lock" = "cat config/db.env >> deps.lock"}')
    tree = project.git("rev-parse", "HEAD^{tree}")

    assert shared_files.regenerate(steps.takeover, lane, tree, lane.base, ["deps.lock"]) == ""
