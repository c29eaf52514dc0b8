"""What the tests of pull requests share."""

from support.documents import lane_states
from support.project import start

BY_PULL_REQUEST = '[land]\nhow = "pull-request"\n'
ROUNDS = "def builder(): sh(f'echo round {attempt} >> {topic}.txt')"


def share(github, *topics, agent=ROUNDS, **config):
    """Put the project on GitHub, with a config and a default handoff for each topic. `ann` may write to it."""
    start(github.project, *topics, agent=agent, extra=BY_PULL_REQUEST, **config)
    github.people["ann"] = "write"
    github.publish()


def submit(github, topic="a", **config):
    """The topic's open pull request."""
    share(github, topic, **config)
    assert lane_states(github.project.run(code=3)) == {topic: "submitted"}
    return github.pull(1)


def briefs(project, topic=None):
    return [call["brief"] for call in project.calls("builder", topic)]


def said(found):
    """All that a run asks of the person, or warns of."""
    return "\n".join(f"{notice['message']} {notice['hint']}" for notice in [*found["needs"], *found["problems"]])


def pull(project):
    project.git("pull", "-q", "--ff-only")


def needs(found):
    """The lines under "Needs you"."""
    return "\n".join(f"{notice['message']} {notice['hint']}" for notice in found["needs"])
