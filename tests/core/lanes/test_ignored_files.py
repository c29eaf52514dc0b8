"""Clean-up deletes no file of a builder's, and keeps no worktree for one that git ignores."""

from handoff_takeover.core.lanes.worktree import set_up_again
from support.documents import told
from support.sloppy import WORK, begin, begin_with_todos
from support.steps import sh

TEST = "mkdir -p out && echo $$ > out/run.txt && echo $$ > out/report.txt"


def aside(project):
    files = (project.root / ".git/handoff/aside").glob("*/**/*")
    return {"/".join(path.parts[path.parts.index("aside") + 2 :]) for path in files if path.is_file()}


def test_what_the_builder_made_is_set_aside_and_named_once_and_what_tools_made_goes(project, steps):
    project.write(".gitignore", "out/\n*.db\nnode_modules/\n")
    todos = "- [ ] T1 Write it\n  - files: `a.txt`, `out/report.txt`, `node_modules/patch.js`\n"
    lane = begin_with_todos(steps, todos, checks={"test": TEST})
    work = "mkdir node_modules && touch out/notes.md app.db node_modules/patch.js node_modules/other.js"

    steps.finish(lane, f"{WORK} && {TEST} && {work} && chmod a-w out")

    assert aside(project) == {"out/report.txt", "out/notes.md", "app.db", "node_modules/patch.js"}
    assert not lane.worktree.exists()
    assert told(steps.status()).count("app.db") == 1


def test_running_the_tests_leaves_nothing_to_set_aside(project, steps):
    project.write(".gitignore", "out/\nCargo.lock\n")
    test = f"{TEST} && echo pinned > Cargo.lock"
    lane = begin(steps, checks={"test": test})

    steps.finish(lane, f"{WORK} && {test}")

    assert not aside(project) and not lane.worktree.exists()


def test_any_number_of_files_in_a_folder_of_setups_is_kept_also_after_setup_has_run_again(project, steps):
    project.write(".gitignore", "data/\n")
    lane = begin(steps, checks={"setup": "mkdir -p data && touch data/seed data/seed-$$"})
    sh(lane, "sleep 0.02; n=0; while [ $n -lt 300 ]; do n=$((n + 1)); echo $n > data/$n.txt; done; sleep 0.02")
    set_up_again(steps.takeover, lane)

    steps.finish(lane, WORK)

    assert aside(project) == {f"{number}.txt" for number in range(1, 301)}
