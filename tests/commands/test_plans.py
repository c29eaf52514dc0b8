"""`handoff new --from` with the plans of other tools, and from a conversation's own worktree."""

import json
from pathlib import Path

import pytest

from handoff_takeover.logs import reader
from support.project import Project, start

BODY = "### Todos\n- [ ] T1 Write the file\n  - files: `a.txt`\n  - accept: it is there\n"
SPEC_KIT = """# Tasks: Cart

## Phase 1: Setup

- [X] T001 Make the folder

## Phase 2: User Story 1 - Keep a choice

**Goal**: keep it

### Tests for User Story 1

- [ ] T002 [P] [US1] Test the model

### Implementation for User Story 1

- [ ] T009 [US1] Add the model
- [ ] T009a [US1] Add the service

## Phase 3: Polish

- [ ] T010 Deploy the rules

## Notes

- [P] means different files
"""
KIRO = """# Implementation Plan

- [x] 1. Set up
  - _Requirements: 1.1_
- [ ] 2. Models
  - [ ] 2.1 Interfaces
  - [ ]* 2.2 Property test
- [ ] 3. Storage
"""
OPEN_SPEC = """## 1. Theme

- [x] 1.1 Context
- [ ] 1.2 Colours

## 2. Testing

- [ ] 2.1 Contrast

## 3. Implementation

- [ ] 3.1 Toggle
"""
SUPERPOWERS = """# Cart Implementation Plan

**Goal:** A cart.

## Task 1: The model

- [x] **Step 1: Commit**

## Task 2: Update the totals

**Files:**
- Modify: `cart.py`

- [ ] **Step 1: Write the failing test**

```python
assert total() == 3
```

Run `npm test`, which gives `null`.

### Task 2a: The tax

- [ ] **Step 2: Commit**

## Task 3: Next steps page

- [ ] **Step 1: Commit**
"""
PLANS = {
    SPEC_KIT: ["x T001 Make", "  T002 [P]", "  T009 [US1]", "  T009a [US1]", "  T010 Deploy"],
    KIRO: ["x T1 1.", "  T2 2.", "  T3 3."],
    OPEN_SPEC: ["x T1 1.1", "  T2 1.2", "  T3 2.1", "  T4 3.1"],
    SUPERPOWERS: ["x T1 Task", "  T2 Task", "  T3 Task"],
}
NAMES = ["Spec Kit", "Kiro", "OpenSpec", "superpowers"]


def todos(project):
    [topic] = project.plan()["topics"]
    return [f"{'x' if t['state'] == 'done' else ' '} {t['id']} {t['text'].split()[0]}" for t in topic["todos"]]


def folder_with(project, files):
    for name, text in files.items():
        project.write(f"specs/cart/{name}", text)
    return "specs/cart"


@pytest.mark.parametrize("plan", PLANS, ids=NAMES)
@pytest.mark.parametrize("vouched_by", ["a scout", "the person"])
def test_tasks_keep_their_ids_their_order_and_their_steps(project, plan, vouched_by):
    project.configure(run={"scout": "scripted"})
    project.git("switch", "-qc", "cart")
    assert "warning" not in project.handoff("new", "cart", "--from", project.write("../plan.md", plan)).out
    assert todos(project) == PLANS[plan]

    if vouched_by == "the person":
        project.takeover("read", "cart", "--accept")
    else:  # it names no step, and gives the todos backwards
        given = [{"id": todo.split()[-2], "files": ["cart.py", "test_cart.py"]} for todo in reversed(PLANS[plan])]
        project.takeover("read", "--apply", "-", stdin=json.dumps({"topics": [{"name": "cart", "todos": given}]}))

    assert todos(project) == PLANS[plan]
    assert project.plan()["topics"][0]["status"] == "ready"
    assert reader.read("cart", "log.md", project.read("docs/handoffs/cart/log.md")).branch == "cart"


@pytest.mark.parametrize(("above", "level"), [
    ("Context\nWhy.", "##"), ("Context\nWhy.", "###"), ("Tasks", "###"),
    ("Decisions\n- D1 Use CSV", "##"), ("Decisions\n- D1 Use CSV", "###"), ("Open questions\n- Q1 Why?", "##"),
])  # fmt: skip
def test_a_task_is_work_whatever_section_comes_before_it(above, level):
    text = f"## Todos\n- [ ] T1 First\n## {above}\n{level} Task 2: Second\n\nDo it.\n"

    log = reader.read("cart", "log.md", text)

    assert [todo.text for todo in log.todos] == ["First", "Task 2: Second"] and log.doubts
    assert len(log.decisions) + len(log.questions) == above.count("- ")


def test_a_tasks_files_are_only_those_under_that_label():
    assert reader.read("cart", "log.md", SUPERPOWERS).todos[1].files == ["cart.py"]


def test_spec_kits_ids_can_be_blocked_dropped_and_landed(project):
    start(project)
    project.log(
        "cart", f"{SPEC_KIT}\n## Open questions\n- Q1 Where to?\n  - blocks: T010\n- Q2 Why?\n  - blocks: T009a\n"
    )
    project.takeover("read", "cart", "--accept")
    assert [question["blocks"] for question in project.plan()["questions"]] == [["cart#T010"], ["cart#T009a"]]

    project.takeover("drop", "cart#T010", "--why", "Later")
    project.takeover("answer", "cart#Q2", "Because")
    project.run()

    assert [call["todos"] for call in project.calls("builder")] == [["T002", "T009", "T009a"]]
    assert project.done() == ["cart"] and not project.plan()["problems"]


def test_a_scout_cannot_pass_over_a_task_whose_steps_read_like_those_of_another(project):
    project.configure()
    project.handoff("new", "cart", "--from", "-", stdin=SUPERPOWERS)

    reply = json.dumps({"topics": [{"name": "cart", "todos": [{"id": "T2"}]}]})

    assert "Task 3" in project.takeover("read", "--apply", "-", stdin=reply, code=None).text
    assert project.plan()["topics"][0]["status"] == "needs_reading"


def test_a_draft_that_an_earlier_release_accepted_keeps_the_ids_that_its_entries_name():
    digest = reader.read("cart", "log.md", SPEC_KIT).digest
    accepted = f"{SPEC_KIT}\n<!-- handoff entry kind=accepted digest={digest} -->\n\n<!-- handoff end -->\n"

    log = reader.read("cart", "log.md", accepted)

    assert not log.doubts
    assert {todo.id: todo.text for todo in log.todos}["T11"] == "T002 [P] [US1] Test the model"


def test_a_folder_gives_its_task_list_and_its_other_files_reach_the_builder_and_land(project):
    start(project)
    files = {"tasks.md": KIRO, "design.md": "Use one class.\n", "checklists/a.md": "- [ ] Clear?\n", ".state": "x"}
    source = folder_with(project, files)
    (project.root / source / "link.md").symlink_to(project.shared / "behaviour.py")

    said = project.handoff("new", "cart", "--from", source).text
    project.takeover("read", "cart", "--accept")
    project.run()

    assert "Attached design.md, checklists/a.md" in said
    brief = project.calls("builder")[0]["brief"]
    assert "Use one class." in brief and "2.2 Property test" in brief
    landed = project.git("ls-tree", "-r", "--name-only", "main:docs/handoffs/done/cart").split()
    assert landed == ["checklists/a.md", "design.md", "log.md"]
    assert project.read(f"{source}/tasks.md") == KIRO


def test_an_attachment_that_git_ignored_where_it_lay_reaches_the_builder_and_never_git(project):
    project.write(".gitignore", "specs/**/*.csv\n")
    start(project)
    project.handoff("new", "cart", "--from", folder_with(project, {"tasks.md": KIRO, "customers.csv": "Dana,7\n"}))
    project.takeover("read", "cart", "--accept")

    project.run()
    project.commit()

    assert "Dana,7" in project.calls("builder")[0]["brief"] and project.read("docs/handoffs/done/cart/customers.csv")
    assert "customers.csv" not in project.git("log", "--all", "--name-only")


def test_a_plans_folder_that_is_dropped_among_the_handoffs_gets_a_command_that_works(project):
    project.write("docs/handoffs/cart/design.md", "# Design\n")
    project.write("docs/handoffs/cart/tasks.md", KIRO)

    [problem] = project.plan()["problems"]
    project.sh(problem["hint"].partition(": ")[2])

    assert todos(project) == PLANS[KIRO]


@pytest.mark.parametrize(("files", "source", "cause"), [
    ({"spec.md": "a", "plan.md": "b"}, "specs/cart", "has no tasks.md"),
    ({"tasks.md": KIRO, "design.md": "new"}, "specs/cart", "has other files named design.md"),
    ({"tasks.md": KIRO} | {f"{n}.txt": "" for n in range(200)}, "specs/cart", "more than 200 files"),
    ({"tasks.md": "", "notes.md": "a"}, "specs/cart", "the text is empty"),
    ({}, ".", "holds all of the handoffs"),
])  # fmt: skip
def test_a_folder_that_cannot_be_taken_changes_nothing(project, files, source, cause):
    project.log("cart")
    project.write("docs/handoffs/cart/design.md", "old")
    folder_with(project, files)
    project.commit()

    assert cause in project.handoff("new", "cart", "--from", source, code=2).text
    assert not project.git("status", "--porcelain")


def test_the_writer_hears_of_a_topic_that_changes_the_same_files(project):
    project.log("other", BODY)

    assert "It shares files with other" in project.handoff("new", "a", "--from", "-", stdin=BODY).out


def test_a_topic_that_differs_from_another_only_in_case_is_refused(project):
    project.log("cart")

    assert "only in case" in project.handoff("new", "Cart", "--from", "-", stdin=BODY, code=2).text


def in_a_worktree(project, *args):
    worktree = project.root.parent / "talk"
    if not worktree.exists():
        project.git("worktree", "add", "-q", "-b", "talk", str(worktree))
    return Path(project.handoff("new", "a", "--from", "-", "--json", *args, stdin=BODY, cwd=worktree).json["path"])


def test_a_handoff_from_a_conversations_worktree_lands_with_the_work_that_was_begun_there(project):
    start(project)
    talk = project.root.parent / "talk"
    project.git("worktree", "add", "-q", "-b", "talk", str(talk))
    project.sh("echo begun > begun.txt; git add .; git commit -qm Begin; touch loose.txt", cwd=talk)

    path = in_a_worktree(project)

    assert path == project.root / "docs/handoffs/a/log.md" and "`loose.txt`" in path.read_text()
    assert [topic["name"] for topic in project.handoff("list", "--json", cwd=talk).json["topics"]] == ["a"]
    project.handoff("check", "a", cwd=talk)
    project.git("worktree", "remove", "--force", str(talk))
    project.run()
    assert project.done() == ["a"] and project.read("begun.txt") == "begun\n"


@pytest.mark.parametrize("then", ["it is removed", "it has an edit"])
def test_work_that_was_begun_in_a_detached_worktree_lands_too(project, then):
    start(project)
    talk = project.root.parent / "talk"
    project.git("worktree", "add", "-q", "--detach", str(talk))
    project.sh("echo begun > begun.txt; git add .; git commit -qm Begin", cwd=talk)
    in_a_worktree(project)

    if then == "it is removed":
        project.sh(f"git worktree remove {talk}; git reflog expire --expire=now --all; git gc -q --prune=now")
    else:
        project.sh("echo more >> begun.txt", cwd=talk)
        assert "uncommitted edits: begun.txt" in project.takeover("run", "--yes", code=3).text
    project.run("--adopt")

    assert project.read("begun.txt") == ("begun\n" if then == "it is removed" else "begun\nmore\n")


@pytest.mark.parametrize("log_is", ["untracked", "committed"])
def test_whoever_writes_a_log_by_hand_in_a_worktree_is_given_the_command_that_hands_it_off(project, log_is):
    start(project)
    talk = project.root.parent / "our talk"
    project.git("worktree", "add", "-q", "-b", "talk", str(talk))
    project.sh("echo begun > begun.txt; git add .; git commit -qm Begin", cwd=talk)
    project.write(talk / "docs/handoffs/a/log.md", "### Todos\n- [ ] T1 Write the file\n  - files: `a.txt`\n")
    if log_is == "committed":
        project.sh("git add .; git commit -qm Log", cwd=talk)
    [warning] = project.status()["problems"]
    command = warning["hint"].partition(": ")[2]

    assert command in project.handoff("check", "a", cwd=talk, code=2).text
    assert command in project.handoff("check", cwd=talk).text
    project.sh(command)

    assert "exists only" not in str(project.run()["problems"])
    assert project.done() == ["a"] and project.read("begun.txt") == "begun\n"
    assert project.git("ls-files", "docs") == "docs/handoffs/done/a/log.md"


def test_a_takeover_in_a_linked_worktree_says_where_its_handoffs_went(project):
    start(project)
    talk = project.root.parent / "talk"
    project.git("worktree", "add", "-q", "-b", "talk", str(talk))
    in_a_worktree(project)

    [warning] = project.takeover("status", "--json", cwd=talk).json["problems"]

    assert warning["hint"].endswith(f"cd {project.root}")


@pytest.mark.parametrize("source", ["docs/handoffs/a", "docs/handoffs/a/log.md"])
def test_a_log_is_not_added_to_itself(project, source):
    start(project, "a")

    assert "already" in project.handoff("new", "a", "--from", source, code=2).text

    assert project.git("status", "--porcelain") == ""


@pytest.mark.parametrize("why", ["--here", "it has the target", "only it is set up", "a takeover ran in it"])
def test_a_linked_worktree_that_is_the_users_checkout_keeps_its_handoffs(project, why):
    start(project, "first", extra='target = "talk"' if why == "it has the target" else "")
    project.git("worktree", "add", "-q", "-b", "talk", str(project.root.parent / "talk"))
    if why == "only it is set up":
        (project.root / "handoff.toml").unlink()
    if why == "a takeover ran in it":
        project.run(cwd=project.root.parent / "talk")

    path = in_a_worktree(project, *["--here"] if why == "--here" else [])

    assert not path.is_absolute() and (project.root.parent / "talk" / path).exists()


def test_in_a_bare_repository_the_worktree_of_the_default_branch_gets_the_handoff(project, tmp_path):
    other = Project(tmp_path / "other")
    project.sh(f"git clone -q --bare {other.root} bare; cd bare; git worktree add -q ../main main", cwd=project.shared)
    project.git("worktree", "add", "-q", "-b", "talk", "../../talk", cwd=project.shared / "bare")

    assert in_a_worktree(project) == project.shared / "main/docs/handoffs/a/log.md"
