"""The kernel holds a command to its policy, and we never pretend that it does."""

import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

from handoff_takeover.sandbox import kernel, places, seatbelt
from handoff_takeover.sandbox.policy import Policy
from support.project import start

# The kernel takes 16 layers of rules. With all of them used up, it really cannot confine a command any further.
ALL_LAYERS = 16


def run(policy, script, **options):
    return subprocess.run([*kernel.prefix(policy), "sh", "-c", script], capture_output=True, text=True, **options)


@pytest.mark.parametrize("seed", range(6))
def test_the_kernel_and_the_policy_agree_on_every_file(confined, tmp_path, seed):
    folders = [tmp_path / name for name in ("a", "a/b", "a/b/c", "a/b/c/d", "a/e", "a b", "f", "f/g", "f/g/h")]
    for folder in folders:
        folder.mkdir()
        (folder / "file").write_text("text\n")
    chosen = random.Random(seed).sample(folders, 6)
    policy = Policy(write=chosen[:3], guarded=chosen[3:4], hidden=chosen[4:5], read=chosen[5:])
    script = 'for f; do cat "$f" > /dev/null && echo "read $f"; (: >> "$f") && echo "write $f"; done'
    files = [folder / "file" for folder in folders]

    done = subprocess.run([*kernel.prefix(policy), "sh", "-c", script, "sh", *files], capture_output=True, text=True)

    expected = [f"read {file}" for file in files if policy.may_read(file)]
    expected += [f"write {file}" for file in files if policy.may_write(file)]
    assert sorted(done.stdout.splitlines()) == sorted(expected)


def test_no_link_leads_to_a_hidden_store(confined, project):
    project.sh("mkdir ~/.ssh ~/dotfiles && echo KEY > ~/dotfiles/id && ln -s ~/dotfiles/id ~/.ssh && ln -s .ssh ~/keys")
    project.sh("echo KEY > ~/.ssh/other && echo plain > ~/dotfiles/vimrc")

    done = run(places.policy([project.shared], [], [Path.home()]), "cat ~/keys/* ~/dotfiles/*")

    assert done.stdout == "plain\n"


def test_a_command_has_its_output_its_signals_and_its_variables_as_ever(confined, tmp_path):
    output = tmp_path / "output"
    script = "echo said >> /dev/stderr; sh -c 'kill -PIPE $$; echo ignored >&2'; env | grep LC_ >&2"
    with output.open("a") as file:
        argv = [*kernel.prefix(Policy([], [], [], [])), "sh", "-c", script]
        subprocess.run(argv, stderr=file, env={"PATH": os.environ["PATH"]})

    assert output.read_text() == "said\n"


def test_in_the_profile_for_macos_the_nearest_folder_has_the_last_word():
    policy = Policy([Path('/tmp/a "b"/lane'), Path("/tmp")], [Path('/tmp/a "b"')], [Path("/me/.ssh")], [])
    policy = policy._replace(add_only=[Path('/tmp/a "b"/.git/mail')])

    _, _, profile, *parameters, _ = seatbelt.prefix(policy)

    rules = [line.partition(" (")[0] for line in profile.splitlines() if "param" in line]
    paths = [parameter.partition("=")[2] for parameter in parameters[1::2]]
    assert list(zip(rules, paths, strict=True)) == [
        ("(allow file-read-data file-write*", "/tmp"),
        ("(deny file-write*", '/tmp/a "b"'),
        ("(deny file-read-data file-write*", "/me/.ssh"),
        ("(allow file-read-data file-write*", '/tmp/a "b"/lane'),
        ("(allow file-write*", '/tmp/a "b"/.git/mail'),
        ("(deny file-write-unlink", '/tmp/a "b"/.git/mail'),
    ]


@pytest.mark.parametrize(("dropped", "said"), [("guarded", "write a decoy"), ("hidden", "read a decoy")])
def test_a_kernel_that_only_pretends_is_found_out(confined, monkeypatch, dropped, said):
    honest = kernel._prefix
    monkeypatch.setattr(kernel, "_prefix", lambda policy: honest(policy._replace(**{dropped: []})))

    assert said in str(kernel.obstacle.__wrapped__())


@pytest.fixture
def where_nothing_more_can_be_confined(confined, project):
    """The words that go before a command. On macOS, one sandbox is all that a process can have."""
    layer = kernel.prefix(Policy([Path("/")], [], [], []))
    most = 1 if sys.platform == "darwin" else ALL_LAYERS
    return next(layer * n for n in range(most, 0, -1) if not project.command(*layer * n, "true").code)


def test_such_a_machine_stops_before_it_spends_unless_the_user_switches_it_off(
    project, where_nothing_more_can_be_confined
):
    start(project, "a", checks={"test": f"env >> {project.shared}/tested"})
    takeover = [*where_nothing_more_can_be_confined, "takeover"]

    for command, code in (("run", 2), ("doctor", 1)):
        assert "HANDOFF_SANDBOX=off" in project.command(*takeover, command, "--yes", code=code).text
    assert not project.calls() and not (project.shared / "tested").exists()

    screen = project.command(*takeover, "run", code=0, env={"HANDOFF_SANDBOX": "off", "DATABASE_URL": "mine"}).out
    assert "unconfined" in screen and "unconfined" in project.takeover("report").out
    assert "DATABASE_URL" not in (project.shared / "tested").read_text()


def test_the_demo_works_there(project, where_nothing_more_can_be_confined):
    assert "unconfined" in project.command(*where_nothing_more_can_be_confined, "takeover", "demo", code=0).out


def test_one_unconfined_run_of_a_takeover_is_not_forgotten(confined, project):
    start(project, "a", agent=None)
    assert not project.next()["unconfined"]

    project.next(env={"HANDOFF_SANDBOX": "off"})

    assert project.next()["unconfined"]
