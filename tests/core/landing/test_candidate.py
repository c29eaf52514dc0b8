"""A topic's work, its results and its move to `done/` are one candidate, and the target moves only to what passed."""

import pytest

from support.history import builders, pull_rebase, rev, sh
from support.meddling import hook
from support.observing import start

TODO = "### Todos\n- [ ] T1 Write the file\n  - files: `a.txt`\n"
SLOPPY = f"### Context\nSLOPPY\n{TODO}"
NO_RESULTS = {"test": "! grep -rs 'handoff end' docs"}  # red as soon as any log has an entry of ours
KEY = "ghp_" + "madeup0000" * 4
LOG, CLOSED = "docs/handoffs/a/log.md", "docs/handoffs/done/a/log.md"


def moves(project):
    """Each commit that a takeover has moved main to."""
    lines = project.git("reflog", "--format=%H %gs", "main").splitlines()
    return [line.split()[0] for line in lines if line.endswith("takeover: land")]


def noting_the_commit(project):
    return {"test": f"git rev-parse HEAD >> {project.shared}/tested"}


def commits_tested(project):
    return (project.shared / "tested").read_text().split()


def history(project):
    return project.git("log", "--all", "--patch", "--text")


def in_git(project):
    return project.git("ls-tree", "-r", "--name-only", "main", "docs").split()


def warnings(found):
    return [problem["message"] for problem in found["problems"]]


def during_the_gate(project, script):
    return {"test": "true", "e2e": f"! mkdir {project.shared}/once 2>/dev/null || (cd {project.root}; {script})"}


def clone(project):
    project.git("clone", "-q", ".", str(project.shared / "clone"))
    return project.shared / "clone"


@pytest.mark.parametrize("how", ["merge", "squash"])
def test_the_target_moves_once_to_the_commit_that_passed(project, how):
    start(project, "a", checks=noting_the_commit(project), extra=f'[land]\nhow = "{how}"')

    project.run()

    assert moves(project) == commits_tested(project)[-1:] == [rev(project)]
    assert in_git(project) == [CLOSED]
    assert "[x] T1" in project.git("show", f"main:{CLOSED}")
    assert project.git("status", "--porcelain") == ""


def test_closing_without_a_lane_and_undoing_pass_the_gate_too(project):
    start(project, "a", checks=noting_the_commit(project))
    project.log("by-hand", "### Todos\n- [x] T1 It was done by hand\n")

    project.run()
    project.takeover("undo", "a")

    assert len(moves(project)) == 3 and set(moves(project)) <= set(commits_tested(project))
    assert in_git(project) == [LOG, "docs/handoffs/done/by-hand/log.md"]
    assert project.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (".env", "PASSWORD=DECOY\n"),
        ("traces/login.har", f'{{"Authorization": "Bearer {KEY}", "note": "DECOY"}}\n'),
        ("dump.sql", "DECOY\n" * 2_000_000),
        ("node_modules/left/index.js", "DECOY\n"),
        ("screens/.DS_Store", "DECOY"),
    ],
    ids=["a credentials file", "a token in a trace", "a large file", "dependencies", "Finder's"],
)
def test_an_unfit_attachment_stays_out_of_git_and_on_the_disk(project, name, content):
    start(project, "a")
    project.write(f"docs/handoffs/a/{name}", content)
    project.write("docs/handoffs/a/sketch.sh", "echo fine\n").chmod(0o755)

    found = project.run()

    assert "DECOY" not in history(project)
    assert project.read(f"docs/handoffs/done/a/{name}") == content
    assert in_git(project) == [CLOSED, "docs/handoffs/done/a/sketch.sh"]
    assert project.git("diff", "HEAD") == ""
    is_litter = "node_modules" in name or "DS_Store" in name
    assert [name in message for message in warnings(found)] == ([] if is_litter else [True])


@pytest.mark.parametrize("rule", ["ignored", "encrypted"])
@pytest.mark.parametrize("what", ["a/", "a/客戶 [1].csv"], ids=["the topic", "an attachment"])
def test_what_is_private_at_the_open_path_stays_out_of_git_even_when_the_user_adds_all(project, rule, what):
    pattern = "docs/handoffs/" + ("a/*" if what == "a/" else "a/*.csv")
    if rule == "ignored":
        project.write(".gitignore", f"{pattern}\n")
    else:
        project.write(".gitattributes", f"{pattern} filter=crypt\n")
        for direction in "clean", "smudge":
            project.git("config", f"filter.crypt.{direction}", "tr A-Z N-ZA-M")
    project.log("a", f"### Context\n{'DECOY' if what == 'a/' else 'Nothing secret'}\n{TODO}")
    project.write("docs/handoffs/a/客戶 [1].csv", "DECOY\n")
    start(project)

    project.run()
    project.commit("All that git sees")

    assert "DECOY" not in history(project)
    assert project.read("docs/handoffs/done/a/客戶 [1].csv") == "DECOY\n"
    assert (project.landed(), project.done()) == (["a"], ["a"])


def test_a_committed_attachment_moves_along_and_a_deleted_one_does_not_come_back(project):
    project.write("docs/handoffs/a/.env", "OLD=1\n")
    project.write("docs/handoffs/a/regret.txt", "")
    start(project, "a")
    project.write("docs/handoffs/a/.env", "OLD=1\nNEW=DECOY\n")
    (project.root / "docs/handoffs/a/regret.txt").unlink()

    project.run()

    assert in_git(project) == ["docs/handoffs/done/a/.env", CLOSED]
    assert "DECOY" not in history(project) and "DECOY" in project.read("docs/handoffs/done/a/.env")


def test_an_empty_folder_beside_a_committed_log_moves_along(project):
    start(project, "a")
    (project.root / "docs/handoffs/a/screens").mkdir()

    assert project.run()["finished"]

    assert sorted(path.name for path in project.root.glob("docs/handoffs/*/**/*")) == ["a", "log.md", "screens"]


def test_only_the_log_that_is_red_stays_out_of_a_batch_and_one_line_says_why(project):
    start(project, "b", "c", checks={"test": "! grep -rs SL[O]PPY docs"}, run={"reviewer": "person", "attempts": 1})
    project.log("a", SLOPPY)
    for job in project.run(code=3)["jobs"]:
        project.command(*job["then"], "--approve", code=0)

    found = project.run()

    assert (project.landed(), project.done(), found["health"]) == (["a", "b", "c"], ["a", "b", "c"], "green")
    assert in_git(project) == ["docs/handoffs/done/b/log.md", "docs/handoffs/done/c/log.md"]
    assert "[x] T1" in project.read(CLOSED)
    why = "with them, `! grep -rs SL[O]PPY docs` fails (exit 1)"
    assert warnings(found) == [f"results and moves are uncommitted: {why}"]
    project.write(CLOSED, project.read(CLOSED).replace("SLOPPY", "Neat"))
    project.commit()
    assert project.run()["problems"] == []


def test_an_undo_whose_log_is_red_takes_the_work_back_all_the_same(project):
    start(project, "a", checks={"test": "! grep -rs kind=un[d]o docs"})
    project.run()

    project.takeover("undo", "a")

    assert (project.git("ls-files", "*.txt"), in_git(project)) == ("", [CLOSED])
    project.takeover("retry", "a")
    assert project.run()["finished"] and project.read("a.txt") == "done\n"


def test_the_pre_commit_hook_formats_the_log_and_never_sees_the_users_edits(project):
    start(project)
    project.log("a", SLOPPY)
    project.write("README.md", "half typed\n")
    fix = "for f in $(git grep -l --cached SLOPPY); do sed s/SLOPPY/Neat/ $f > x; mv x $f; exit 1; done; git add -u"
    hook(project, "pre-commit", fix)

    project.run()

    assert "Neat" in project.git("show", f"main:{CLOSED}")
    assert project.git("status", "--porcelain") == " M README.md"


@pytest.mark.parametrize("kept", ["committed", "untracked", "edited", "staged"])
def test_a_late_remark_moves_to_done_uncommitted(project, kept):
    remark = f"sed s/First/Late/ {LOG} > ../log; cat ../log > {LOG}; echo late > docs/handoffs/a/late.txt"
    project.configure(checks=during_the_gate(project, remark))
    if kept != "untracked":
        project.log("a", f"### Context\n{'First' if kept == 'committed' else 'Older'}\n{TODO}")
    project.commit()
    project.log("a", f"### Context\nFirst\n{TODO}")
    if kept == "staged":
        project.git("add", "-A")

    assert project.run()["finished"]

    assert "First" in project.git("show", f"main:{CLOSED}")
    assert "Late" in project.read(CLOSED) and "[x] T1" in project.read(CLOSED)
    assert project.git("status", "--porcelain").split("\n") == [f" M {CLOSED}", "?? docs/handoffs/done/a/late.txt"]
    assert (len(moves(project)), len(project.calls())) == (1, 2)


ASKED = f"### Decisions\n- D1 Use plain text\n### Open questions\n- Q1 Colour?\n  - answer: Red\n{TODO}"


@pytest.mark.parametrize(
    "edit",
    ["s/Write the file/Write it in NEWS/", "s/plain text/NEWS/", "s/Red/NEWS/", "s/^- D1.*/&\\n- D2 Add NEWS/"],
    ids=["a todo", "a decision", "an answer", "a new decision"],
)
def test_a_late_edit_to_what_is_asked_reaches_the_builder_before_anything_lands(project, edit):
    agent = "def builder(): write('a.txt', 'heard' if 'NEWS' in brief else 'deaf')"
    project.write("../edit.sed", edit.replace("\\n", "\\\n"))
    script = f"sed -f ../edit.sed {LOG} > ../log; cat ../log > {LOG}"
    project.log("a", ASKED)
    start(project, agent=agent, checks=during_the_gate(project, script), run={"attempts": 1})

    assert project.run()["finished"]

    assert [project.git("show", f"{commit}:a.txt") for commit in moves(project)] == ["heard"]
    assert "NEWS" in project.git("show", f"main:{CLOSED}")


def test_a_todo_that_is_added_during_the_gate_keeps_the_topic_open_until_it_is_built(project):
    checks = during_the_gate(project, f"echo '- [ ] T2 Write more' >> {LOG}")
    start(project, "a", agent="def builder(): write(f'{todos[0]}.txt')", checks=checks)

    assert project.run()["finished"]

    assert [call["todos"] for call in project.calls("builder")] == [["T1"], ["T2"]]
    assert project.git("ls-tree", "-r", "--name-only", moves(project)[-1], "docs") == LOG
    assert (in_git(project), project.git("status", "--porcelain")) == ([CLOSED], "")


def test_a_todo_that_is_added_between_a_kill_and_the_next_run_is_built(project):
    start(project, agent="def builder(): write(f'{todos[0]}.txt')")
    project.log("a")
    project.killed(["Landed"], "run", "--yes", code=-9)
    project.write(LOG, project.read(LOG) + "- [ ] T2 Write more\n")

    assert project.run()["finished"]

    assert [call["todos"] for call in project.calls("builder")] == [["T1"], ["T2"]]
    assert (in_git(project), project.git("status", "--porcelain")) == ([CLOSED], "")


def test_a_folder_that_git_checks_out_between_a_kill_and_the_next_run_loses_nothing(project):
    start(project)
    project.log("a")
    project.write("docs/handoffs/a/.env", "MINE=1\n")
    project.killed(["Landed"], "run", "--yes", code=-9)
    project.git("checkout", ".")

    assert project.run()["finished"]

    assert project.git("status", "--porcelain") == "?? docs/handoffs/done/a/.env"
    assert builders(project) == ["a"]


@pytest.mark.parametrize("kept", ["committed", "untracked"])
def test_from_another_branch_the_log_lands_and_the_user_can_switch_to_it(project, kept):
    start(project, *["a"] * (kept == "committed"))
    project.git("switch", "-qc", "mine")
    project.log("a")

    project.run("--target", "main")
    project.git("switch", "-q", "main")

    assert (in_git(project), project.git("status", "--porcelain")) == ([CLOSED], "")
    assert project.run()["finished"] and builders(project) == ["a"]


def test_an_older_copy_of_a_log_never_replaces_newer_entries_on_the_target(project):
    start(project, "a")
    project.git("branch", "mine")
    project.write(LOG, "### Context\nA teammate wrote this.\n" + project.read(LOG))
    project.commit()
    project.git("switch", "-q", "mine")

    found = project.run("--target", "main")

    assert "A teammate wrote this." in project.git("show", f"main:{LOG}")
    assert project.landed() == ["a"] and "your copy lacks" in warnings(found)[0]


def test_an_edited_log_in_the_checkout_that_has_the_target_does_not_block_the_landing(project, tmp_path):
    start(project, "a")
    project.git("switch", "-qc", "mine")
    project.git("worktree", "add", "-q", str(tmp_path / "other"), "main")
    (tmp_path / "other" / LOG).write_text("Mine\n")

    project.run("--target", "main")

    assert (in_git(project), (tmp_path / "other" / LOG).read_text()) == ([CLOSED], "Mine\n")


def test_the_post_merge_hook_runs_in_the_checkout_that_has_moved(project):
    start(project, "a")
    hook(project, "post-merge", f"git diff --name-only ORIG_HEAD HEAD -- '*.txt' >> {project.shared}/merged")

    project.run()

    assert (project.shared / "merged").read_text() == "a.txt\n"


@pytest.mark.parametrize("how", ["merge", "squash"])
@pytest.mark.parametrize("then", ["nothing", "a pull with rebase"])
def test_another_clone_does_not_build_a_todo_whose_log_did_not_land(project, how, then):
    project.log("b", depends_on=["a"])
    start(project, "a", checks=NO_RESULTS, extra=f'[land]\nhow = "{how}"')
    before = rev(project)
    project.run("a")
    assert LOG in in_git(project)
    if then != "nothing":
        project.git("checkout", ".")
        pull_rebase(project, before)

    assert project.run(cwd=clone(project))["finished"]

    assert builders(project) == ["a", "b"]


def test_a_shallow_clone_says_that_it_cannot_tell_what_has_landed(project):
    start(project, "a", checks=NO_RESULTS)
    project.run()
    project.git("commit", "-q", "--allow-empty", "-m", "Later")
    other = project.shared / "shallow"
    project.git("clone", "-q", "--depth=1", project.root.as_uri(), str(other))

    assert "git fetch --unshallow" in project.takeover("plan", cwd=other).text
    project.git("-C", str(other), "fetch", "-q", "--unshallow")
    assert "shallow," not in project.takeover("plan", cwd=other).text
    assert project.run(cwd=other)["finished"] and builders(project) == ["a"]


@pytest.mark.parametrize("script", ["git checkout .", "git stash -u", "git checkout .; rm -r .git/handoff"])
def test_a_log_that_git_brings_back_is_not_built_again(project, script):
    start(project, "a", checks=NO_RESULTS)
    project.run()
    sh(project, script)

    assert project.run()["finished"]

    assert (builders(project), project.done()) == (["a"], ["a"])


def test_of_a_log_that_did_not_land_another_clone_builds_only_the_todos_that_are_left(project):
    project.log("a", "### Todos\n- [ ] T1 One\n- [ ] T2 Two\n### Open questions\n- Q1 Why?\n  - blocks: T2\n")
    start(project, agent="def builder(): write(f'{todos[0]}.txt')", checks=NO_RESULTS)
    project.run(code=3)
    other = clone(project)

    project.takeover("answer", "a#Q1", "Because", cwd=other)

    assert project.run(cwd=other)["finished"]
    assert [call["todos"] for call in project.calls("builder")] == [["T1"], ["T2"]]


@pytest.mark.parametrize("how", ["takeover undo a", "git revert --no-edit -m 1 $(git rev-list -1 --merges main)"])
def test_a_todo_that_was_taken_back_is_open_in_another_clone(project, how):
    start(project, "a", checks=NO_RESULTS)
    project.run()
    sh(project, how)

    assert project.run(cwd=clone(project))["finished"]

    assert builders(project) == ["a", "a"]


@pytest.mark.parametrize("past", ["kept", "pruned", "ignored"])
def test_a_later_handoff_with_the_same_name_and_todo_is_built(project, past):
    project.write(".gitignore", "docs/\n" if past == "ignored" else "")
    start(project, "a", agent="def builder(): sh('echo more >> a.txt')")
    project.run()
    if past == "pruned":
        project.git("rm", "-qr", "docs")
        project.commit()
    project.log("a")

    assert project.run()["finished"]

    assert project.read("a.txt") == "more\nmore\n"
