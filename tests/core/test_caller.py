"""One rule says who is an agent: `HANDOFF_ROLE` is set, or the command runs inside a lane's worktree."""

from support.commands_that_ran import ran, touch
from support.observing import journal
from support.project import start
from support.steps import write

LOG = "### Todos\n- [ ] T1 Write it\n### Open questions\n- Q1 Why?\n  - blocks: none\n"


def stored(project):
    """All that these commands could change."""
    paths = [journal(project), *project.root.glob("docs/**/log.md")]
    mail = [project.handoff("inbox", name, "--json").json for name in ("a", "holder")]
    return [path.read_text() for path in paths], mail


def test_neither_kind_of_agent_may_do_what_counts_as_the_persons_word(project, steps):
    project.log("a", LOG)
    project.log("draft", "# Draft\nSomeone should write it.\n")
    start(project, checks={"test": touch(project, "test")})
    lane = steps.start()
    steps.release()
    project.handoff("join", "holder", "--inbound", "hold")
    (receipt,) = project.handoff("send", "holder", "Hello", "--json").json["receipts"]
    refusals = {
        "takeover answer a#Q1 because": "may not run `takeover answer`",
        "takeover drop a#T1 --why hard": "may not run `takeover drop`",
        "takeover undo a": "may not run `takeover undo`",
        "takeover tell a hurry": "may not run `takeover tell`",
        "takeover done a#T1": "may not run `takeover done`",
        "takeover read --accept draft": "may not run `takeover read --accept`",
        "takeover next --yes": "cannot consent for the user",
        "handoff send a hurry --from person": "cannot write as the person",
        f"handoff inbox holder --release {receipt['id']}": "only a person releases",
    }
    before = stored(project)

    for agent in ({"env": {"HANDOFF_ROLE": "builder"}}, {"cwd": lane.worktree}):
        for command, refusal in refusals.items():
            result = project.command(*command.split(), **agent)
            assert result.code == 2 and refusal in result.text, f"{command}, with {agent}: {result.text}"

    assert stored(project) == before
    assert "need your consent" in project.takeover("next", code=3).err
    assert ran(project) == []


def test_a_builder_may_submit_but_not_review(project, steps):
    builder = {"HANDOFF_ROLE": "builder"}
    start(project, "a")
    write(steps.start(), {"a.txt": "done\n"})
    steps.release()
    project.takeover("submit", "a", env=builder)
    steps.verify(steps.lane())

    assert "a builder may not" in project.takeover("review", "a", "--approve", code=2, env=builder).err

    assert steps.lane().state == "reviewing"
