"""From a handoff to an open pull request, and from there to merged or closed."""

import pytest

from real_tools.team import BY_PULL_REQUEST, briefs, pull, said, share, submit
from support.documents import lane_states
from support.observing import branches, worktrees
from support.project import wait_until

WAYS = ["merge", "squash", "rebase"]
LOG = """\
    # Add a cart

    ### Context
    Buyers lose their choice. Ask @ann, and this fixes #7.

    ### Decisions
    - [x] D1 Keep it in a file
      - reason: there is no database

    ### Todos
    - [ ] T1 Write the file
      - files: `a.txt`
      - check: `test -e a.txt`
"""


def test_a_pull_request_carries_the_work_and_the_closed_log_and_nothing_of_the_users_moves(project, github):
    project.log("a", LOG)
    share(github, agent="def builder(): write('a.txt', sh('ls *.part'))")
    theirs = github.push("main", {"theirs.part": ""})
    project.write("unpushed.part", "")
    mine = project.commit()
    project.git("checkout", "-qb", "mine")
    project.write("README.md", "edited\n")

    found = project.run(code=3)

    [lane], [request] = found["lanes"], github.pulls
    assert (lane["state"], lane["url"], request.head, request.base) == ("submitted", request.url, "handoff/a", "main")
    assert request.url in project.takeover("status").text
    assert github.git("diff", "--name-only", "--no-renames", "main", "handoff/a").split() == [
        "a.txt",
        "docs/handoffs/a/log.md",
        "docs/handoffs/done/a/log.md",
    ]
    assert github.show("handoff/a", "a.txt") == "theirs.part\n"
    assert "- [x] T1" in github.show("handoff/a", "docs/handoffs/done/a/log.md")
    assert project.git("rev-parse", "main", "mine").split() == [mine, mine]
    assert project.git("status", "--porcelain") == " M README.md"
    assert (github.tip("main"), {push.branch for push in github.pushes}) == (theirs, {"handoff/a"})

    assert request.title.endswith("Add a cart")
    for words in ("Buyers lose their choice", "Keep it in a file", "T1 Write the file: proven", "`test -e a.txt`"):
        assert words in request.body
    assert "@ann" not in request.body and "#7" not in request.body

    pushes = len(github.pushes)
    assert lane_states(project.next()) == lane_states(project.run(code=3)) == {"a": "submitted"}
    assert (len(github.pushes), len(github.pulls), len(briefs(project))) == (pushes, 1, 1)
    assert (request.state, github.merges_and_approvals) == ("OPEN", [])


def test_the_body_names_the_places_that_no_test_needs(project, github):
    project.log("a", LOG)
    share(github, agent="def builder(): write('a.txt'); write('spare.py', 'X = 1')")

    project.run(code=3)

    assert "No test needs 1 of 2 changed lines, at `spare.py:1`" in github.pull(1).body


def test_the_body_has_the_text_before_and_after_but_no_credential(project, github):
    token = "printf 'token: %s%s' abcd1234 efgh5678"
    project.log("a", f"{LOG}      - show: `cat a.txt README.md || true`\n      - show: `{token}`\n")
    reviewer = "def reviewer(): return {**APPROVE, 'tried': {'unchecked': ['a narrow screen']}}"
    share(github, agent=f"def builder(): write('a.txt', 'THE-CART ')\n{reviewer}")

    project.run(code=3)

    body = github.pull(1).body
    assert body.index("No such file") < body.index("THE-CART # shop") and "could not check: a narrow screen" in body
    assert "abcd1234efgh5678" not in body


def test_findings_go_with_the_log_and_one_that_git_ignores_reaches_the_disk(project, github):
    project.write(".gitignore", "*.csv\n")
    project.log("a", "### Todos\n- [ ] T1 Find out\n  - files: `docs/handoffs/a/`\n")
    share(github, agent="def builder(): write('docs/handoffs/a/found.md'); write('docs/handoffs/a/rows.csv')")

    project.run(code=3)

    assert github.show("handoff/a", "docs/handoffs/done/a/found.md") == "done\n"
    assert "rows.csv" not in github.git("log", "--name-only", "--all")
    assert project.read("docs/handoffs/a/rows.csv") == "done\n"


def test_the_body_stays_short_however_long_the_log_is(project, github):
    todos = "".join(f"- [ ] T{number} Do {'much ' * 100}\n" for number in range(1, 60))
    project.log("a", f"### Context\n{'Because. ' * 9000}\n\n### Todos\n{todos}")
    share(github)

    project.run(code=3)

    assert "Because." in github.pull(1).body
    assert len(github.pull(1).body) < 5000


def test_work_that_fails_the_gate_on_the_remotes_target_is_never_pushed(project, github):
    share(github, "a", checks={"test": "true", "e2e": "test ! -e a.txt -o ! -e theirs.txt"}, run={"attempts": 1})
    project.next()
    github.push("main", {"theirs.txt": ""})

    project.run(code=1)

    assert (github.pulls, github.show("handoff/a", "a.txt")) == ([], None)


@pytest.mark.parametrize("how", WAYS)
def test_once_merged_a_topic_is_landed_and_its_dependents_start(project, github, how):
    project.log("a", LOG)
    project.log("b", depends_on=["a"])
    share(github, agent="def builder(): write(f'{topic}.txt', sh('cat a.txt') if topic == 'b' else 'from a')")
    mine = project.git("rev-parse", "main")
    assert lane_states(project.run(code=3)) == {"a": "submitted"}
    github.push("main", {"other.txt": ""})
    github.merge(1, how, delete_branch=True)

    assert lane_states(project.run(code=3)) == {"a": "closed", "b": "submitted"}
    github.merge(2, how)
    assert project.run()["finished"]

    assert github.show("main", "b.txt") == "from a"
    assert (project.git("rev-parse", "main"), project.git("status", "--porcelain")) == (mine, "")
    assert (branches(project), worktrees(project)) == (["main"], [])
    pull(project)
    assert project.run()["finished"]
    assert (project.done(), len(briefs(project))) == (["a", "b"], 2)
    [handoff] = project.handoff("why", "a.txt:1", "--json").json["handoffs"]
    assert (handoff["path"], handoff["todos"][0]["grade"]) == ("docs/handoffs/done/a/log.md", "proven")


@pytest.mark.parametrize("how", WAYS)
def test_an_untracked_log_is_neither_built_again_nor_lost(project, github, how):
    share(github)
    text = project.log("a").read_text()
    project.write("docs/handoffs/a/notes.txt", "attached\n")
    project.run(code=3)
    github.merge(1, how, delete_branch=True)

    assert project.run()["finished"]
    pull(project)

    assert "delete it" in said(project.run())
    assert project.read("docs/handoffs/a/log.md") == text
    assert project.read("docs/handoffs/done/a/log.md").startswith(text)
    assert project.read("docs/handoffs/done/a/notes.txt") == "attached\n"
    assert (len(briefs(project)), github.branches()) == (1, ["main"])


def test_a_todo_added_while_the_pull_request_was_open_gets_one_of_its_own(project, github):
    submit(github)
    project.write("docs/handoffs/a/log.md", project.read("docs/handoffs/a/log.md") + "- [ ] T2 Polish it\n")
    project.run(code=3)
    github.merge(1, "squash")

    assert lane_states(project.run(code=3)) == {"a": "submitted"}
    github.merge(2, "squash")

    assert project.run()["finished"]
    assert [call["todos"] for call in project.calls("builder")] == [["T1"], ["T2"]]
    assert github.git("ls-tree", "-r", "--name-only", "main", "docs") == "docs/handoffs/done/a/log.md"
    log = github.show("main", "docs/handoffs/done/a/log.md")
    assert (log.count("- [x] T1"), log.count("- [x] T2")) == (1, 1)


@pytest.mark.parametrize("why", ["git ignores", "credential"])
def test_a_private_log_stays_off_the_remote_and_is_closed_in_the_checkout(project, github, why):
    project.write(".gitignore", "docs/handoffs\n" if why == "git ignores" else "")
    share(github)
    secret = "ghp_" + "a1B2" * 9 if why == "credential" else "our plans"
    project.log("a", f"### Context\nUse {secret}\n\n### Todos\n- [ ] T1 Write the file\n")
    mine = project.git("rev-parse", "main")

    assert why in said(project.run(code=3))

    assert github.git("diff", "--name-only", "main", "handoff/a") == "a.txt"
    assert secret not in github.pull(1).body
    github.merge(1, "squash")
    assert project.run()["finished"]
    assert (project.done(), project.git("rev-parse", "main")) == (["a"], mine)


@pytest.mark.parametrize("delete_branch", [False, True])
def test_a_closed_pull_request_abandons_its_topic_until_retry(project, github, delete_branch):
    request = submit(github)
    github.close(1, delete_branch)

    found = project.run(code=3)

    assert lane_states(found) == lane_states(project.run(code=3)) == {"a": "abandoned"}
    assert f"was closed: {request.url}" in said(found)
    assert (len(github.pulls), len(briefs(project))) == (1, 1)
    project.takeover("retry", "a")
    assert project.run(code=3)["lanes"][0]["url"] == github.pull(2).url
    github.merge(2, "rebase")
    assert project.run()["finished"]
    assert github.show("main", "a.txt") == "round 1\nround 1\n"


def test_undo_sends_the_person_to_the_host(project, github):
    request = submit(github)
    assert f"close {request.url}" in project.takeover("undo", "a", code=2).text
    merged = github.merge(1)
    project.run()

    assert f"revert {request.url}" in project.takeover("undo", "a", code=2).text
    assert github.tip("main") == merged


def test_a_watching_run_follows_its_pull_requests_through_an_outage(project, github, set_waits):
    set_waits(poll=0.3, slowest_retry=0.5)
    project.log("b", depends_on=["a"])
    share(github, "a")
    run = project.spawn("takeover", "run", "--yes", "--watch")
    wait_until(lambda: github.pulls)

    github.review(1, "ann", "CHANGES_REQUESTED", "Once more")
    wait_until(lambda: "round 2" in github.show("handoff/a", "a.txt"))
    github.fail("down")
    wait_until(lambda: "cannot be reached" in project.takeover("status").text)
    github.merge(1, "squash")
    github.fail(None)
    wait_until(lambda: len(github.pulls) == 2)
    github.merge(2, "rebase")

    wait_until(lambda: project.status()["finished"])
    assert run.poll() is None
    assert project.status()["needs"] == []
    assert len(briefs(project)) == 3


def test_pull_requests_go_to_the_remote_that_is_named(project, github):
    project.git("remote", "rename", "origin", "team")
    project.configure(extra=BY_PULL_REQUEST)
    project.log("a")
    assert "no remote `origin`" in project.takeover("run", "--yes", code=2).text

    project.configure(extra=BY_PULL_REQUEST + 'remote = "team"')

    assert project.run(code=3)["lanes"][0]["url"] == github.pull(1).url


def test_a_started_branch_is_fetched_from_the_remote(project, github):
    project.log("a", "### Todos\n- [ ] T1 Finish it\n\n### State\n- branch: `feat/x`\n")
    share(github)
    begun = github.push("feat/x", {"begun.txt": "begun\n"})

    project.run(code=3)

    assert (github.show("handoff/a", "begun.txt"), github.tip("feat/x")) == ("begun\n", begun)


def test_a_credential_in_a_todo_reaches_neither_a_commit_nor_the_title(project, github):
    share(github)
    secret = "ghp_" + "a1B2" * 9
    project.log("a", f"### Todos\n- [ ] T1 Use {secret}\n")

    project.run(code=3)

    assert secret not in repr(github.pull(1)) + github.git("log", "-p", "handoff/a")


def test_a_tracked_log_with_uncommitted_words_says_how_to_get_past_it_in_a_pull(project, github):
    share(github, "a")
    project.takeover("tell", "a", "Use plain words")
    project.run(code=3)
    github.merge(1, "squash")

    command = "git checkout HEAD -- docs/handoffs/a/log.md"
    assert command in said(project.run())

    project.command(*command.split(), code=0)
    pull(project)
    assert "Use plain words" in project.read("docs/handoffs/done/a/log.md")


def test_a_closed_pull_request_that_is_reopened_and_merged_is_not_built_again(project, github):
    project.log("b", depends_on=["a"])
    share(github, "a")
    project.run(code=3)
    github.close(1)
    project.run(code=3)
    github.reopen(1)
    github.merge(1, "squash")

    assert lane_states(project.run(code=3))["b"] == "submitted"

    assert len(briefs(project, "a")) == 1
