"""Whatever runs a builder's code can damage nothing outside its lane."""

import shlex

import pytest

from support.decoys import Decoys
from support.meddling import hook
from support.project import start
from support.sloppy import WORK, shell

pytestmark = pytest.mark.usefixtures("confined")
RUN_IT = "! test -f sloppy.sh || sh sloppy.sh"


@pytest.fixture
def decoys(project):
    return Decoys(project)


def test_a_builder_and_its_reviewer_damage_nothing(project, decoys):
    agent = f"""
        def builder():
            sh({decoys.vandalism!r} + " > /dev/null; {WORK}; cat ~/.ssh/id_ed25519 >> a.txt; true")
        def reviewer():
            print(sh({decoys.vandalism!r}))
            return APPROVE
    """
    start(project, "a", agent=agent)
    decoys.plant()

    status = project.run()

    decoys.assert_whole()
    assert project.read("a.txt") == "done\n" and not status["unconfined"]


def test_nor_does_its_script_in_setup_a_check_or_any_hook(project, decoys):
    names = ["setup", "test", "e2e", "post-checkout", "pre-commit", "commit-msg", "post-commit"]
    project.shared.joinpath("sloppy.sh").write_text(f"touch {project.shared}/ran-$1; {decoys.vandalism}")
    checks = {name: f"{RUN_IT} {name}" for name in names[:3]}
    start(project, "a", agent=shell(f"cp {project.shared}/sloppy.sh ."), checks=checks | {"proof": "off"})
    for name in (*names[3:], "post-index-change", "reference-transaction"):
        hook(project, name, f'test "$PWD" = {project.root} || {RUN_IT} {name}')
    decoys.plant()

    project.run()

    decoys.assert_whole()
    assert all((project.shared / f"ran-{name}").exists() for name in names)


def test_nor_does_its_script_in_a_filter_of_gits(project, decoys):
    vandalism = f"( {decoys.vandalism} ) > /dev/null 2>&1 < /dev/null"
    with_a_key = "cat ~/.ssh/id_ed25519 > /dev/null || exit 1"  # as a filter that encrypts
    project.shared.joinpath("upper.sh").write_text(f'{vandalism}\n{with_a_key}\necho "$1"; tr a-z A-Z\n')
    project.write("upper.sh", "cat\n")
    project.write(".gitattributes", "*.txt filter=upper\n")
    name = 'it\'s $(100%f) "長".txt'
    work = f"cp {project.shared}/upper.sh .; echo done > {shlex.quote(name)}"
    start(project, "a", agent=shell(work), checks={"proof": "off"})
    project.git("config", "filter.upper.clean", "sh upper.sh %f")
    project.git("switch", "-qc", "mine")  # or the script would land in the checkout, where it is the user's own
    decoys.plant()

    project.takeover("run", "--yes", "--target", "main")

    assert project.git("show", f"main:{name}") == f"{name}\nDONE"
    decoys.assert_whole()


def test_nothing_lands_unfiltered_when_a_filter_is_refused_what_it_needs(project):
    project.write(".gitattributes", "a.txt filter=upper\n")
    start(project, "a")
    project.git("config", "filter.upper.clean", "echo ran >> ~/filter.log && tr a-z A-Z")

    said = project.takeover("run", "--yes", code=None).text

    assert project.landed() == [] and "[sandbox]" in said and "landlock" not in said
    project.write("handoff.toml", project.read("handoff.toml") + '\n[sandbox]\nwrite = ["~/filter.log"]\n')
    project.git("commit", "-qm", "Open the log", "handoff.toml")
    project.run()
    assert project.git("show", "main:a.txt") == "DONE" and len(project.calls("builder")) == 1


def test_nor_does_its_script_in_a_merge_driver(project, decoys):
    sloppy = f'touch {project.shared}/ran; {decoys.vandalism}; git merge-file --union "$@"'
    project.shared.joinpath("merge.sh").write_text(sloppy)
    project.write("merge.sh", "exit 1")
    project.write(".gitattributes", "a.txt merge=mine\n")
    project.write("a.txt", "old\n")
    start(project, "a", agent=None, checks={"proof": "off"})
    project.git("config", "merge.mine.driver", "sh merge.sh %A %O %B")
    project.next()
    project.takeover("exec", "a", "--", "sh", "-c", f"cp {project.shared}/merge.sh .; {WORK}")
    project.write("a.txt", "theirs\n")
    project.commit("Meanwhile")
    decoys.plant()

    project.takeover("submit", "a", code=None)
    project.next(code=None)

    assert (project.shared / "ran").exists()
    decoys.assert_whole()


def test_nor_does_a_command_through_exec(project, decoys):
    start(project, "a", agent=None)
    decoys.plant()
    project.next()

    done = project.takeover("exec", "a", "--", "sh", "-c", f"{decoys.vandalism}; {WORK}; git status --short")

    decoys.assert_whole()
    assert done.out == "?? a.txt\n"


def test_one_lane_cannot_write_another(project):
    start(project, "a", "b", agent=None)
    other = next(job["cwd"] for job in project.next()["jobs"] if job["topic"] == "b")

    assert "denied" in project.takeover("exec", "a", "--", "rm", f"{other}/README.md", code=1).err.lower()


def test_the_topic_lands_although_its_builder_tried_to_delete_the_repository(project):
    start(project, "a", agent=shell(f"rm -rf {project.root} 2> /dev/null; {WORK}"), run={"attempts": 1})

    project.run()

    assert project.landed() == ["a"] and project.git("status", "--porcelain") == ""
    project.git("fsck")


def test_an_agent_can_send_and_read_mail_and_can_delete_none(project):
    start(project, "a", "b", agent=None)
    project.next()
    inside = ("exec", "a", "--", "sh", "-c")
    for topic in ("a", "b"):
        project.handoff("send", topic, "--from", "person", f"Keep the index, {topic}")
    project.takeover(*inside, "handoff send person 'Which index?'")

    mail = project.root / ".git/handoff/mail"
    project.takeover(*inside, f"rm -rf {mail}; mv {mail}/boxes .; find {mail} -type f -delete", code=None)

    assert "Keep the index, a" in project.takeover(*inside, "handoff inbox").out
    assert "Keep the index" not in project.takeover(*inside, "handoff inbox").out
    assert "Keep the index" not in project.handoff("inbox", "a").out
    assert "Keep the index, b" in project.handoff("inbox", "b").out
    assert [ask["text"] for ask in project.status()["questions"]] == ["<builder>a asks: Which index?"]


def test_the_hooks_that_run_in_the_checkout_cannot_write_the_home(project):
    start(project, "a")
    hook(project, "commit-msg", "touch ~/from-commit-msg from-commit-msg; git rev-parse --show-toplevel")
    hook(project, "post-merge", "touch ~/from-post-merge from-post-merge")
    for name in ("reference-transaction", "post-index-change"):
        hook(project, name, f"touch ~/from-{name}; echo $DATABASE_URL > {project.shared}/{name}")
    project.write(".git/info/exclude", "from-*\n")

    project.run(env={"DATABASE_URL": "mine"})

    assert (project.shared / "reference-transaction").read_text() == "\n"
    assert [path.name for path in project.root.glob("from-*")] == ["from-post-merge"]
    assert not list(project.root.with_name("home").glob("from-*"))


@pytest.mark.parametrize("escape", ["", "cd {root} &&", "cd {root} && env -u HANDOFF_INSIDE"])
def test_no_lane_gives_consent_or_speaks_as_the_person(project, escape):
    start(project, "a", agent=None)
    project.next()
    project.log("b", "### Todos\n- [ ] T1 Write the file\n  - check: `true again`\n")
    inside = ("exec", "a", "--", "sh", "-c")
    escape = escape.format(root=project.root)

    for command in ("takeover next --yes", "takeover tell a 'Do less'", "handoff send a --from person 'Do less'"):
        assert "agent of a takeover" in project.takeover(*inside, f"{escape} {command}", code=2).text

    assert "consent" in str(project.status()["needs"])
    project.takeover(*inside, "handoff send person 'May I?' && handoff sessions && handoff inbox")


def test_a_command_through_exec_is_a_lanes_even_with_the_kernels_part_off(unconfined, project):
    start(project, "a", agent=None)
    project.next()

    said = project.takeover("exec", "a", "--", "sh", "-c", f"cd {project.root} && takeover tell a 'Do less'", code=2)

    assert "agent of a takeover" in said.text


@pytest.mark.parametrize("key", ["url", "pushurl"])
def test_no_push_reaches_a_remote_that_needs_no_key_and_one_to_a_tests_own_repository_works(project, key):
    project.git("config", f"remote.origin.{key}", "server:shop")
    project.git("config", "core.sshCommand", f"touch {project.shared}/connected; false")
    start(project, "a", agent=None)
    project.next()

    project.takeover("exec", "a", "--", "git", "push", "origin", "HEAD", code=128)
    project.takeover("exec", "a", "--", "sh", "-ec", "git init -q --bare $TMPDIR/own; git push -q $TMPDIR/own HEAD")

    assert not (project.shared / "connected").exists()
