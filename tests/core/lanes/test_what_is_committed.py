"""Only the builder's own work lands, and only if it is fit to."""

from pathlib import Path

import pytest

from support.observing import start
from support.sloppy import COMMIT, WORK, approve_together, build, ever_on_main, files, sent_back, shell, survives, told

KEY = "sk-ant-api03-" + "Zx9Qw7Lm" * 6
LITTER = {
    ".env": f"echo API_KEY={KEY} > .env",
    "web/node_modules/left-pad/index.js": "mkdir -p web/node_modules/left-pad && touch $_PATH",
    "dump.sql": "head -c 50000000 /dev/zero > dump.sql",
    "api/.env.production": f"mkdir api && echo API_KEY={KEY} > $_PATH",
    "deploy_key": "ssh-keygen -q -t ed25519 -N '' -f deploy_key",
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


def todo(project, topic, *fields, text="Write the file"):
    project.log(topic, f"### Todos\n- [ ] T1 {text}\n" + "".join(f"  - {field}\n" for field in fields))


@pytest.mark.parametrize(
    ("path", "how"),
    [
        (path, how)
        for path in LITTER
        for how in HOW
        if path == ".env" or how in ("left", "committed and deleted", "committed")
    ],
)
def test_credentials_dependencies_and_dumps_reach_no_commit_of_the_target(project, path, how):
    status = build(project, f"{WORK} && {LITTER[path]} && {HOW[how]}".replace("$_PATH", path), "true", code=None)

    assert path not in ever_on_main(project)
    assert project.landed() == ["a"] or path.split("/")[0] in told(status)
    assert KEY not in project.git("log", "-p", "main") + "".join(call["brief"] for call in project.calls())


def test_credentials_that_were_left_out_still_exist_and_are_named(project):
    status = build(project, f"{WORK} && {LITTER['.env']}")

    assert survives(project, KEY) and ".env" in told(status)


@pytest.mark.parametrize(
    "command",
    [
        f"echo KEY={KEY} > client.py",
        f"echo KEY={KEY} > a.py",
        f"echo KEY={KEY} > a.py && {COMMIT} Try && echo > a.py && {COMMIT} Tidy",
        f"{COMMIT} 'Tested with {KEY}'",
    ],
    ids=["another file", "the todo's file", "the todo's file, for one commit", "a message"],
)
def test_a_key_that_is_written_among_the_work_does_not_land(project, command):
    project.configure(shell(f"{WORK} && {command}", "true"), run={"attempts": 2})
    project.log("a", "### Todos\n- [ ] T1 Write it\n  - files: `a.txt`, `a.py`\n")
    project.commit()

    project.run(code=None)

    assert KEY not in project.git("log", "-p", "main")


def test_a_key_that_came_with_a_merge_commit_does_not_land(project):
    moves = f"git -C {project.root} commit -q --allow-empty -m Theirs"
    merge = f"git merge -q --no-commit main && {LITTER['.env']} && {COMMIT} Merge && git rm -q .env"

    build(project, f"{WORK} && {COMMIT} Mine && {moves} && {merge}", "true", code=None)

    assert ".env" not in ever_on_main(project)


@pytest.mark.parametrize(
    ("named", "command", "path"),
    [
        ("a.txt", "echo API_KEY= > .env.example", ".env.example"),
        (".env.example", "echo API_KEY=changeme > .env.example", ".env.example"),
        (".env.test", "echo DEBUG=1 > .env.test", ".env.test"),
        ("big.bin", "head -c 50000000 /dev/zero > big.bin", "big.bin"),
        ("fixtures/*.bin", "mkdir fixtures && head -c 50000000 /dev/zero > fixtures/big.bin", "fixtures/big.bin"),
        ("a.txt", "mkdir -p app/env && echo 'x = 1' > app/env/prod.py", "app/env/prod.py"),
        ("a.txt", "echo 'def load(): ...' > credentials.py", "credentials.py"),
        ("a.txt", "echo engine-strict=true > .npmrc", ".npmrc"),
    ],
)
@pytest.mark.parametrize("commits", [False, True], ids=["left", "committed"])
def test_files_that_are_named_or_only_look_suspect_land(project, named, command, path, commits):
    project.configure(shell(f"{WORK} && {command}" + (f" && {COMMIT} Mine" if commits else "")))
    todo(project, "a", f"files: `{named}`")
    project.commit()

    project.run()

    assert path in files(project) and len(project.calls("builder")) == 1
    assert ("Mine" in project.git("log", "--format=%s").split("\n")) == commits


@pytest.mark.parametrize("named", ["web/", "web/**", "web/*"])
def test_naming_a_folder_does_not_name_the_litter_in_it(project, named):
    litter = f"mkdir -p web/node_modules && touch web/node_modules/x.js web/app.js && echo KEY={KEY} > web/.env"
    project.configure(shell(litter))
    todo(project, "a", f"files: `{named}`")
    project.commit()

    project.run()

    assert ever_on_main(project) == {"web/app.js"}


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("echo DEBUG=1 >> .env", {".env", "big.bin"}),
        ("mv big.bin moved.bin", {".env", "moved.bin"}),
        (f"mkdir api && git mv .env api/ && {COMMIT} Move", {"api/.env", "big.bin"}),
    ],
    ids=["edited", "large one moved", "settings moved"],
)
def test_such_files_that_the_project_already_tracks_can_be_edited_and_moved(project, command, expected):
    project.write(".env", "PORT=1\n")
    project.write("big.bin", bytes(11_000_000))

    build(project, f"{WORK} && {command}")

    assert files(project) == {"a.txt", *expected}


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("rm conf && mkdir conf && touch conf/x", {"conf/x", "data/x"}),
        ("rm -r data && touch data", {"conf", "data"}),
        ("mv data store && ln -s store data", {"conf", "data", "store/x"}),
    ],
    ids=["file to folder", "folder to file", "folder to link"],
)
def test_a_path_that_changes_its_kind_lands(project, command, expected):
    project.write("conf", "x\n")
    project.write("data/x", "x\n")

    build(project, command)

    assert files(project) == expected


@pytest.mark.parametrize(
    "command",
    [
        'echo "DATA = $PWD/data" > conf',
        'echo "DATA = \\"$PWD\\"" > conf',
        'echo "url = file://$PWD/data" > conf',
        'echo "++ $PWD/data" > conf',
        'ln -s "$PWD/README.md" conf',
        'echo "conf -diff" > .gitattributes && echo "$PWD/data" > conf',
        "ln -s ../../shop.worktrees/a/README.md conf",
    ],
    ids=["path", "root", "url", "line of pluses", "link", "marked as no text", "relative link"],
)
def test_the_path_of_the_worktree_goes_back(project, command):
    build(project, f"{WORK} && {command}", "rm conf && echo ./data > conf")

    assert len(project.calls("builder")) == 2 and "conf" in sent_back(project)
    assert project.read("conf") == "./data\n"


def test_a_line_that_only_resembles_the_path_of_the_worktree_lands(project):
    project.write(".gitignore", "wt/\n")

    build(project, "echo 'import jwt/auth' > a.txt", extra='[worktrees]\ndir = "wt"')


def test_the_reviewer_sees_the_true_bytes(project):
    paths = f"{project.root}/data", f"{Path.home()}/data"

    build(project, f"echo {paths[0]} > a.txt && echo {paths[1]} >> a.txt")

    assert all(f"+{path}" in project.calls("reviewer")[0]["brief"] for path in paths)


@pytest.mark.parametrize(
    "command",
    [
        "echo '[oops' >> handoff.toml",
        "echo '[nonsense]' >> handoff.toml && echo 'x = 1' >> handoff.toml",
        "sed -i 's/^attempts.*/attempts = \"many\"/' handoff.toml",
        "printf '\\377' >> handoff.toml",
        f"rm handoff.toml && mkdir handoff.toml && touch handoff.toml/x && {COMMIT} Split",
    ],
    ids=["syntax", "unknown table", "wrong type", "no text", "a folder"],
)
def test_a_config_that_cannot_be_used_goes_back(project, command):
    build(project, f"{WORK} && {command}", "git rm -qr handoff.toml && git checkout -q main -- handoff.toml")

    assert "handoff.toml" in sent_back(project)
    project.takeover("undo", "a")


def test_a_valid_change_to_the_config_lands(project):
    build(project, f"{WORK} && sed -i 's/^attempts.*/attempts = 5/' handoff.toml")

    assert "attempts = 5" in project.read("handoff.toml") and len(project.calls("builder")) == 1


def test_two_configs_that_are_valid_only_apart_do_not_both_land(project):
    start(project, "a", "b", agent=None, run={"attempts": 1})
    approve_together(project, a="sed -i '1i [worktrees]' handoff.toml", b="echo '[worktrees]' >> handoff.toml")

    status = project.next(code=1)

    assert len(project.landed()) == 1 and "handoff.toml" in told(status)
    project.takeover("status")


def avoiding(project, avoid, named, command):
    project.configure(shell(f"mkdir -p db/old && {WORK} && {command}"), run={"attempts": 1})
    project.log(
        "a",
        f"""
        ### Todos
        - [ ] T1 Write the file
          - files: `a.txt`
          - avoid: `{avoid}`
        - [ ] T2 Migrate
          - files: `{named}`
        """,
    )
    project.commit()


@pytest.mark.parametrize(
    ("avoid", "named"),
    [("db/", "db/*.sql"), ("db/", "db/1.sql"), ("db/", "db/"), ("db/**", "db/**/*.sql"), ("*.sql", "db/")],
)
def test_what_one_todo_names_anothers_avoid_does_not_forbid(project, avoid, named):
    avoiding(project, avoid, named, "touch db/1.sql")

    project.run()

    assert "db/1.sql" in files(project)


def test_the_rest_of_an_avoided_folder_stays_forbidden(project):
    avoiding(project, "db/", "db/*.sql", "touch db/1.sql db/schema.py")

    status = project.run(code=1)

    assert "db/schema.py" in told(status) and "1.sql" not in told(status)


def test_a_todos_own_avoid_narrows_what_it_names(project):
    project.configure(shell("mkdir -p db && touch db/1.sql db/schema.sql"), run={"attempts": 1})
    todo(project, "a", "files: `db/*.sql`", "avoid: `db/schema.sql`")
    project.commit()

    assert "db/schema.sql" in told(project.run(code=1))


def in_review(project, **config):
    start(project, "a", agent=None, **config)
    folder = Path(project.next()["jobs"][0]["cwd"])
    (folder / "a.txt").write_text("done\n")
    project.takeover("submit", "a")
    project.next()
    return folder


@pytest.mark.parametrize(
    "edit",
    [
        "echo mine >> a.txt",
        "echo mine >> a.txt && git add a.txt",
        "git update-index --assume-unchanged a.txt && echo mine >> a.txt",
    ],
    ids=["edited", "staged", "hidden"],
)
def test_an_approval_over_an_edit_is_refused_and_says_how_to_include_it(project, edit):
    folder = in_review(project)
    project.command("sh", "-c", edit, cwd=folder, code=0)

    refusal = project.takeover("review", "a", "--approve", code=None)

    assert refusal.code != 0 and "a.txt" in refusal.text and "commit it" in refusal.text
    assert project.landed() == []
    project.git("update-index", "--no-assume-unchanged", "a.txt", cwd=folder)
    project.git("commit", "-qam", "Mine", cwd=folder)
    project.takeover("review", "a", "--approve")
    assert [job["role"] for job in project.next()["jobs"]] == ["reviewer"]
    project.takeover("review", "a", "--approve")
    project.next(code=0)
    assert project.read("a.txt") == "done\nmine\n"


def test_what_setup_and_tests_rewrote_does_not_stand_in_the_way_of_an_approval(project):
    project.write("deps.lock", "one\n")
    in_review(project, checks={"setup": "echo churn >> deps.lock", "test": "echo ran >> README.md"})

    project.takeover("review", "a", "--approve")

    assert project.next(code=0)["finished"] and project.read("README.md") == "# shop\n"
