"""Only the builder's own work is committed, and only if it is fit to land."""

from pathlib import Path

import pytest

from handoff_takeover.core.lanes.unfit import LARGEST
from support.documents import told
from support.observing import ever_in, files, sent_back, subjects, survives
from support.sloppy import COMMIT, WORK, begin, begin_with_todos, build

KEY = "sk-ant-api03-" + "Zx9Qw7Lm" * 6
TOO_LARGE = f"head -c {LARGEST + 1} /dev/zero"
MAKE_A_KEY = "ssh-keygen -q -t ed25519 -N '' -f deploy_key"
LITTER = {
    ".env": f"echo API_KEY={KEY} > .env",
    "web/node_modules/left-pad/index.js": "mkdir -p web/node_modules/left-pad && touch $_PATH",
    "dump.sql": f"{TOO_LARGE} > dump.sql",
    "api/.env.production": f"mkdir api && echo API_KEY={KEY} > $_PATH",
    "CERT.P12": "echo sealed > CERT.P12",
    "myenv/lib/six.py": "mkdir -p myenv/lib && echo 'home = /usr/bin' > myenv/pyvenv.cfg && touch $_PATH",
}
HOW = {
    "left": "true",
    "staged": "git add -A",
    "announced": "git add -N .",
    "committed": f"{COMMIT} All",
    "committed and deleted": f"{COMMIT} All && git rm -q $_PATH && git commit -qm Oops",
    "committed and ignored": f"{COMMIT} All && git rm -q --cached $_PATH && echo $_PATH > .gitignore && {COMMIT} Oops",
}


def naming(steps, *paths):
    """A lane whose one todo names these files."""
    return begin_with_todos(steps, f"- [ ] T1 Write it\n  - files: `{'`, `'.join(paths)}`\n")


def test_litter_reaches_no_commit_of_the_target_but_still_exists_and_is_named(project):
    commands = [command.replace("$_PATH", path) for path, command in LITTER.items()]

    status = build(project, " && ".join([WORK, *commands]))

    assert project.landed() == ["a"] and ever_in(project, "main") == {"a.txt"}
    assert [path for path in LITTER if path.split("/")[0] not in told(status)] == []
    assert survives(project, KEY)
    assert KEY not in project.git("log", "-p", "main") + "".join(call["brief"] for call in project.calls())


@pytest.mark.parametrize(
    ("path", "how"),
    [(".env", how) for how in HOW if how != "left"]
    + [(path, how) for path in LITTER if path != ".env" for how in ("committed", "committed and deleted")],
)
def test_credentials_dependencies_and_dumps_reach_no_commit_that_would_land(project, steps, path, how):
    lane = begin(steps, checks={})

    assert steps.verify(lane, f"{WORK} && {LITTER[path]} && {HOW[how]}".replace("$_PATH", path)) is None

    assert path not in ever_in(project, lane.head)
    assert KEY not in project.git("log", "-p", lane.head) + steps.brief_of(lane)


def keys_in(project, head):
    history = project.git("log", "-p", head)
    return [key for key in (KEY, "PRIVATE KEY") if key in history]


@pytest.mark.parametrize(
    ("path", "command"),
    [
        ("client.py", f"echo KEY={KEY} > client.py"),
        ("a.py", f"echo KEY={KEY} > a.py"),
        ("deploy_key", MAKE_A_KEY),
        ("deploy_key", f"{MAKE_A_KEY} && {COMMIT} All"),
    ],
    ids=["another file", "the todo's file", "a private key", "a private key, committed"],
)
def test_a_key_that_is_written_among_the_work_goes_back_for_as_long_as_it_is_there(project, steps, path, command):
    lane = naming(steps, "a.txt", "a.py")

    assert path in str(steps.take(lane, f"{WORK} && {command}").summary)
    assert KEY not in steps.brief(lane)
    assert steps.take(lane)

    assert keys_in(project, lane.branch) == []


@pytest.mark.parametrize(
    "command",
    [
        f"echo KEY={KEY} > a.py && {COMMIT} Try && echo > a.py && {COMMIT} Tidy",
        f"{MAKE_A_KEY} && {COMMIT} All && git rm -q deploy_key && git commit -qm Oops",
        f"{COMMIT} 'Tested with {KEY}'",
    ],
    ids=["the todo's file", "a private key", "a message"],
)
def test_a_key_that_only_the_builders_history_holds_is_taken_out_of_it(project, steps, command):
    lane = naming(steps, "a.txt", "a.py")

    assert steps.take(lane, f"{WORK} && {command}") is None

    assert keys_in(project, lane.head) == []


def test_a_key_that_came_with_a_merge_commit_is_not_committed(project, steps):
    lane = begin(steps)
    moves = f"git -C {project.root} commit -q --allow-empty -m Theirs"
    merge = f"git merge -q --no-commit main && {LITTER['.env']} && {COMMIT} Merge && git rm -q .env"

    assert steps.take(lane, f"{WORK} && {COMMIT} Mine && {moves} && {merge}") is None

    assert ever_in(project, lane.head) == {"a.txt"}


NAMED = {
    ".env.example": "echo API_KEY=changeme",
    ".env.test": "echo DEBUG=1",
    "big.bin": TOO_LARGE,
    "fixtures/big.bin": TOO_LARGE,
}
ONLY_LOOK_SUSPECT = {
    "web/.env.example": "echo API_KEY=",
    "app/env/prod.py": "echo 'x = 1'",
    "credentials.py": "echo 'def load(): ...'",
    ".npmrc": "echo engine-strict=true",
}


@pytest.mark.parametrize("then", ["true", f"{COMMIT} Mine"], ids=["left", "committed"])
def test_files_that_are_named_or_only_look_suspect_are_committed(project, steps, then):
    lane = naming(steps, ".env.example", ".env.test", "big.bin", "fixtures/*.bin")
    wanted = NAMED | ONLY_LOOK_SUSPECT
    writes = [f"{command} > {path}" for path, command in wanted.items()]

    assert steps.take(lane, " && ".join(["mkdir -p fixtures web app/env", *writes, then])) is None

    assert files(project, lane.head) == set(wanted)
    assert ("Mine" in subjects(project, lane.head)) == (then != "true")


def test_naming_a_folder_does_not_name_the_litter_in_it(project, steps):
    lane = naming(steps, "web/", "api/**", "app/*")
    litter = f"mkdir -p $d/node_modules && touch $d/node_modules/x.js $d/app.js && echo KEY={KEY} > $d/.env"

    assert steps.take(lane, f"for d in web api app; do {litter}; done") is None

    assert ever_in(project, lane.head) == {"web/app.js", "api/app.js", "app/app.js"}


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("echo DEBUG=1 >> .env && mv big.bin moved.bin", {".env", "moved.bin"}),
        (f"mkdir api && git mv .env api/ && {COMMIT} Move", {"api/.env", "big.bin"}),
    ],
    ids=["settings edited, large one moved", "settings moved"],
)
def test_such_files_that_the_project_already_tracks_can_be_edited_and_moved(project, steps, command, expected):
    project.write(".env", "PORT=1\n")
    project.write("big.bin", bytes(LARGEST + 1))
    lane = begin(steps)

    assert steps.take(lane, command) is None

    assert files(project, lane.head) == expected
    assert project.git("status", "--porcelain", cwd=lane.worktree) == ""


def test_a_path_that_changes_its_kind_lands(project, steps):
    for path in ("conf", "cache/x", "data/x"):
        project.write(path, "x\n")
    file_to_folder = "rm conf && mkdir conf && touch conf/x"
    folder_to_file = "rm -r cache && touch cache"
    folder_to_link = "mv data store && ln -s store data"

    steps.finish(begin(steps), f"{file_to_folder} && {folder_to_file} && {folder_to_link}")

    assert files(project) == {"conf/x", "cache", "data", "store/x"}


def test_a_builder_that_wrote_the_path_of_its_worktree_mends_that_and_lands(project):
    build(project, f'{WORK} && echo "DATA = $PWD/data" > conf', "echo ./data > conf")

    assert len(project.calls("builder")) == 2 and "conf" in sent_back(project)
    assert project.read("conf") == "./data\n"


@pytest.mark.parametrize(
    "command",
    [
        'echo "DATA = \\"$PWD\\"" > conf',
        'echo "url = file://$PWD/data" > conf',
        'echo "++ $PWD/data" > conf',
        'ln -s "$PWD/README.md" conf',
        'echo "conf -diff" > .gitattributes && echo "$PWD/data" > conf',
        "ln -s ../../shop.worktrees/a/README.md conf",
    ],
    ids=["root", "url", "line of pluses", "link", "marked as no text", "relative link"],
)
def test_the_path_of_the_worktree_goes_back(project, steps, command):
    lane = begin(steps)

    assert steps.take(lane, f"{WORK} && {command}")
    assert "conf holds the path" in steps.news_in_next_brief(lane)
    assert steps.take(lane, "rm conf && echo ./data > conf") is None

    assert project.git("show", f"{lane.head}:conf") == "./data"


def test_a_line_that_only_resembles_the_path_of_the_worktree_is_committed(project, steps):
    project.write(".gitignore", "wt/\n")
    lane = begin(steps, extra='[worktrees]\ndir = "wt"')

    assert steps.take(lane, "echo 'import jwt/auth' > a.txt") is None


def test_the_reviewer_sees_the_true_bytes(project, steps):
    lane = begin(steps)
    paths = f"{project.root}/data", f"{Path.home()}/data"

    assert steps.verify(lane, f"echo {paths[0]} > a.txt && echo {paths[1]} >> a.txt") is None

    assert all(f"+{path}" in steps.brief_of(lane) for path in paths)


@pytest.mark.parametrize("also", ["true", "mkdir -p web && echo precious > web/new.js"], ids=["inside", "outside"])
def test_a_sparse_lane_deletes_nothing_and_loses_nothing(project, steps, also):
    project.write("web/app.js", "app\n")
    lane = begin(steps)

    assert steps.verify(lane, f"git sparse-checkout set docs && {WORK} && {also}") is None

    assert files(project, lane.head) == {"a.txt", "web/app.js"} | (set() if also == "true" else {"web/new.js"})
