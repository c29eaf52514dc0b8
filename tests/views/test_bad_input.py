"""Bad input gets one line with the cause and one with a hint, and changes nothing."""

BROKEN_CONFIGS = {
    "[checks\n": ["line 1"],
    "[checks]\ntset = 'true'\n": ["tset", "checks.test"],
    "[run]\njobs = 'many'\n": ["jobs"],
    "[run]\nattempts = 0\n": ["attempts"],
    "dir = '../elsewhere'\n": ["dir"],
    "[checks]\ntest = ' '\n": ["checks.test", "only spaces"],
}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock"}


def refused(project, command, cwd=None):
    """The cause and the hint."""
    before = contents(project.root.parent)
    result = project.command(*command.split(), code=2, cwd=cwd)
    assert contents(project.root.parent) == before
    cause, hint = result.err.splitlines()
    assert (cause[:7], hint[:6]) == ("Error: ", "Hint: ")
    if "--json" in command:
        assert result.json == {"error": {"message": cause[7:], "hint": hint[6:]}}
    return cause, hint


def test_outside_a_repository(project):
    for command in "takeover run --yes --json", "takeover status", "handoff new a":
        cause, hint = refused(project, command, project.shared)
        assert "not in a git repository" in cause
        assert "git init" in hint


def test_before_the_first_commit(project):
    project.git("update-ref", "-d", "HEAD")
    project.log("a")

    assert "no commit" in refused(project, "takeover run --yes")[0]


def test_an_unknown_topic_or_target_is_answered_with_the_nearest(project):
    project.log("login")

    for command in "run --yes", "plan", "submit", "undo":
        cause, hint = refused(project, f"takeover {command} logni")
        assert "logni" in cause
        assert "login" in hint
    assert "main" in refused(project, "takeover run --yes --target mian")[1]


def test_a_broken_config(project):
    project.log("a")

    for config, words in BROKEN_CONFIGS.items():
        project.write("handoff.toml", config)
        said = " ".join(refused(project, "takeover run --yes --json"))
        assert all(word in said for word in ["handoff.toml", *words]), (config, said)


def test_a_missing_agent_program(project):
    project.log("a")
    project.write("handoff.toml", "[agents.mine]\ncommand = ['no-such-program']\n")

    for agent, word in {"mine": "no-such-program", "codex": "codex", "mien": "mine"}.items():
        assert word in " ".join(refused(project, f"takeover run --yes --agent {agent}")), agent


def test_wrong_usage(project):
    for options in "--jobs 0", "--watch --json", "--no-such-option":
        assert options.split()[0] in " ".join(refused(project, f"takeover run {options}"))


def test_a_cycle_is_spelled_out_and_stops_no_other_topic(project):
    project.configure(checks={})
    project.log("a", depends_on=["b"])
    project.log("b", depends_on=["a"])
    start = project.commit()

    text = project.takeover("run", "--yes", code=2).text
    assert "a -> b -> a" in text.replace("→", "->")
    assert (project.git("rev-parse", "main"), project.git("status", "--porcelain"), project.calls()) == (start, "", [])

    project.log("c")
    project.run(code=2)
    assert project.done() == ["c"]
