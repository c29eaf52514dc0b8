"""A person sees few states, and the same word for a topic wherever they look. JSON keeps its own."""

import re
from pathlib import Path
from typing import get_args

from handoff_takeover.core.journal.phases import LANDED, SHOWN_AS, Phase
from handoff_takeover.language import speak
from handoff_takeover.planning.plan import Status
from handoff_takeover.views import states
from handoff_takeover.views.words import term
from support.documents import lane_states, topic_statuses

MINE = "- [ ] T2 Rotate the key\n  - owner: person\n"


def words_for(project, topic, *commands):
    """The state that each command prints beside the topic's name."""
    beside = rf"(?m)(?:^|[ #]){topic}(?:  +|: )({'|'.join(states.STATES)})\b"
    return {re.findall(beside, project.command(*line.split(), code=0).out)[-1] for line in commands}


def test_every_state_of_the_json_has_a_word_and_the_glossary_has_each_word():
    of_lanes = {SHOWN_AS.get(phase, phase) for phase in get_args(Phase) if phase not in LANDED}
    in_json = {*of_lanes, "landed", "closed", "missing", "dropped", *get_args(Status)}
    glossary = (Path(__file__).parents[2] / "docs/glossary.md").read_text()
    speak("zh-TW")

    assert set(map(states.shown, in_json)) == set(states.STATES)
    assert dict(re.findall(r"(?m)^\| `(.+?)` \| (.+?) \|", glossary)) == {word: term(word) for word in states.STATES}


def test_a_topic_that_has_landed_is_done_everywhere(project, steps):
    steps.land_and_end(steps.approved("a"))
    steps.release()

    assert words_for(project, "a", "takeover status", "takeover show a", "takeover report", "handoff list --all") == {
        "done"
    }
    assert "a is done;" in project.takeover("retry", "a", code=2).err
    assert lane_states(project.status()) == {"a": "closed"}


def test_a_topic_is_not_done_while_a_todo_of_the_person_is_left(project, steps):
    project.log("a", f"### Todos\n- [ ] T1 Write it\n{MINE}")
    steps.land_and_end(steps.approved("a"))
    steps.release()

    everywhere = "takeover status", "takeover plan", "takeover show a", "takeover report", "handoff list"
    assert words_for(project, "a", *everywhere) == {"needs you"}
    assert (lane_states(project.status()), topic_statuses(project.status())) == ({"a": "landed"}, {"a": "blocked"})


def test_a_todo_of_the_person_does_not_need_them_before_its_turn(project):
    project.log("a")
    project.log("b", f"### Todos\n{MINE}", depends_on=["a"])

    assert words_for(project, "b", "takeover status", "takeover plan", "handoff list") == {"waiting"}


def test_work_that_waits_for_a_last_look_needs_the_person_and_their_changes_are_shown_once(project, steps):
    project.log("a", "---\nreview: person\n---\n### Todos\n- [ ] T1 Write it\n")
    steps.approved("a")
    steps.release()
    assert words_for(project, "a", "takeover status", "takeover show a", "takeover report") == {"needs you"}

    project.takeover("review", "a", "--changes", "Make it blue", "--changes", "Explain it. " * 30 + "Last")
    shown = project.takeover("show", "a").text

    assert (shown.count("Make it blue"), shown.count("Explain it."), shown.count("Last")) == (1, 30, 1)
    assert "the person asks for changes:" in shown
