"""What the tests of a repository's conventions share."""

import tomllib


def init(project, agent):
    """`handoff init`, and nothing added to what it wrote but the scripted agent. Returns what it wrote."""
    project.commit("chore: write the library")
    project.handoff("init")
    written = project.read("handoff.toml")
    project.configure(agent)
    scripted = project.read("handoff.toml").partition("[agents.scripted]")
    run = '[run]\nagent = "scripted"\n'
    project.write("handoff.toml", written.replace("[run]\n", run) + "".join(scripted[1:]))
    return tomllib.loads(written)


def calls(project):
    """Every call of an agent, by topic. A scout has none."""
    found = sorted((call["topic"], call["role"]) for call in project.calls())
    return [f"{topic} {role}".lstrip() for topic, role in found]


def two_each(*topics):
    return sorted(f"{topic} {role}" for topic in topics for role in ("builder", "reviewer"))


def conflicts_for_git(project):
    """The files in which git alone could not have made the merges on main."""
    found = set()
    for parents in project.git("log", "--first-parent", "--merges", "--format=%P").splitlines():
        merged = project.command("git", "merge-tree", "--write-tree", "--name-only", "--no-messages", *parents.split())
        found.update(merged.out.splitlines()[1:])
    return found


def worktrees(project):
    return [line for line in project.git("worktree", "list", "--porcelain").splitlines() if line.startswith("worktree")]


def lands_second(topic):
    """The source of a reviewer who approves `topic` only once another has landed."""
    return f"""
def reviewer():
    deadline = time.monotonic() + 90
    while topic == {topic!r} and not sh("git log --merges --oneline main"):
        assert time.monotonic() < deadline, "nothing else has landed"
        time.sleep(0.1)
    return APPROVE
"""
