"""The journal as a stored format. `stored/events-N.jsonl` has every kind of event of format N, with its fields set."""

import json
from pathlib import Path

import msgspec
import pytest

from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.scouts import MOST_READINGS
from handoff_takeover.core.journal.store import FORMAT, Journal
from handoff_takeover.errors import UsageError
from handoff_takeover.language import speak, translate
from handoff_takeover.notice import Notice
from handoff_takeover.phrases import listed, phrase

STORED = Path(__file__).parents[1] / "stored"
FORMATS = range(1, FORMAT + 1)
OPENED = {"event": "opened", "topic": "a", "branch": "", "worktree": "", "port": 0, "base": "", "start": "", "lane": 1}
SCOUT_JOB = {"id": "S1", "role": "scout", "topic": "", "cwd": "", "folder": "", "digests": {"a": "d1"}}
# The keys of these are data, and not the names of fields.
MAPS = {"litter", "unmarked", "digests", "names", "read", "refused", "unfit", "reformatted", "lost"}
MAPS |= {"commits", "decided", "overtaken", "taken_numbers"}
WORDS = {
    ("returned", "cause"): "verify review unjudged gate together timeout conflict rewound blocked outdated",
    ("called", "ending"): "finished crashed rate_limited logged_out over_budget forgotten",
    ("built", "result"): "done no_change blocked",
    ("posted", "role"): "scout builder reviewer",
}


def stored_events(number):
    lines = (STORED / f"events-{number}.jsonl").read_text().splitlines()
    return {event["event"]: event for line in lines for event in json.loads(line)["events"]}


@pytest.fixture
def read(tmp_path):
    """The state after these events, which may concern lane 1."""

    def state_after(number, *events):
        journal = Journal(tmp_path)
        lines = [json.dumps({"format": number, "events": [event]}) + "\n" for event in (OPENED, *events)]
        journal.path.write_text("".join(lines))
        return journal.refresh()

    return state_after


def with_each_field(value, new):
    """Copies of `value` that have `new` in one field, at any depth, each with the name of that field."""
    if isinstance(value, list) and value:
        for name, copy in with_each_field(value[0], new):
            yield name, [copy]
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield key, value | {key: new}
            if key not in MAPS:
                for name, copy in with_each_field(inner, new):
                    yield name, value | {key: copy}


@pytest.mark.parametrize("number", FORMATS)
def test_a_stored_journal_is_read_to_its_end(tmp_path, number):
    journal = Journal(tmp_path)
    journal.path.write_bytes((STORED / f"events-{number}.jsonl").read_bytes())
    assert journal.refresh().lanes[1].state == "abandoned"


def test_the_current_format_has_a_sample_of_every_event():
    assert stored_events(FORMAT).keys() == {kind.__struct_config__.tag for kind in e.Event.__subclasses__()}


@pytest.mark.parametrize("number", FORMATS)
def test_every_stored_field_is_still_read(read, number):
    """A field that was renamed would be skipped in silence. One that is still read refuses a wrong type."""
    skipped = set()
    for tag, event in stored_events(number).items():
        for name, spoiled in with_each_field(event, [[[]]]):
            try:
                read(number, spoiled)
            except UsageError as error:
                assert "cannot be read" in str(error)
            else:
                skipped.add((tag, name))
    # Those of `passed` count for nothing. The other is only true or false, and has a test below.
    no_longer_used = {("verified", name) for name in ("rewritten", "type", "template", "values")}
    without_a_type = {("passed", "key"), ("passed", "revoked"), ("passed", "at"), ("stalled", "failed")}
    assert skipped == (without_a_type | {("scouted", "gave_up")} if number == 1 else no_longer_used)


@pytest.mark.parametrize("number", FORMATS)
def test_every_stored_word_is_still_known(read, number):
    events = stored_events(number)
    for (tag, name), words in WORDS.items():
        for word in words.split():
            latest = read(number, dict(with_each_field(events[tag], word))[name]).history[-1]
            assert word in msgspec.json.encode(latest).decode() or word in ("done", "finished")  # those are defaults


def test_a_format_1_stall_keeps_its_words_and_whether_it_failed(read):
    stall = {"event": "stalled", "key": "a", "message": "it waits", "hint": "wait"}
    assert read(1, stall).stalls == {"a": Notice("it waits", "wait")}
    assert read(1, stall | {"failed": True}).stalls["a"].is_error


def test_a_format_1_scout_that_gave_up_ends_its_job_and_is_not_asked_again(read):
    scouts = read(1, {"event": "posted", "job": SCOUT_JOB}, {"event": "scouted", "gave_up": True}).scouts
    assert (scouts.workers, scouts.times_refused("a", "d1")) == ({}, MOST_READINGS)


def test_a_format_1_gate_that_was_flaky_names_the_output_of_its_failure(read):
    gated = {"event": "gated", "lanes": [1], "commit": "c", "at": 1.0}
    failed = gated | {"ran": [{"command": "test", "status": 1, "output": "first.log"}]}
    passed = gated | {"ran": [{"command": "test", "output": "second.log"}], "flaky": "test"}
    assert read(1, failed, passed).lanes[1].history[-1] == e.Flaked("test", "first.log", at=1.0, lane=1)


def test_a_format_1_gate_that_ran_ahead_of_time_decides_nothing(read):
    early = {"event": "gated", "lanes": [1], "commit": "c", "ran": [], "is_early": True, "at": 1.0}
    state = read(1, {"event": "gating", "lanes": [1]}, early)
    assert (state.gating, state.checked, state.lanes[1].landing.gate) == ([], {}, None)


def test_an_old_journal_is_upgraded_once_and_a_reader_that_was_part_way_carries_on(tmp_path):
    writer, reader = Journal(tmp_path), Journal(tmp_path)
    writer.path.write_bytes((STORED / "events-1.jsonl").read_bytes() + b'{"format":1,"events":[{"ev')
    before = list(reader.refresh().history)

    writer.store_upgraded()
    inode = writer.path.stat().st_ino
    writer.record(retried := e.Retried(lane=1))
    Journal(tmp_path).store_upgraded()

    assert reader.refresh().history == Journal(tmp_path).refresh().history == [*before, retried]
    old_lines = [line for line in writer.path.read_text().splitlines() if '"format":1' in line]
    assert (old_lines, writer.path.stat().st_ino) == (['{"format":1,"events":[{"ev torn'], inode)


def test_what_is_recorded_in_one_language_is_shown_in_the_one_that_is_set_later(tmp_path):
    speak("zh-TW")
    Journal(tmp_path).note(phrase("conflict markers are left in {marked}", marked=listed(["a", "{b}"])), "")
    (noted,) = Journal(tmp_path).refresh().history
    assert "a、{b}" in translate(noted.notice.message)
    speak("en")
    assert translate(noted.notice.message) == "conflict markers are left in a, {b}"


def test_a_note_is_known_by_its_key_and_not_by_its_words(tmp_path):
    journal = Journal(tmp_path)
    journal.note_once("one", "the words", "")
    journal.note_once("one", "the words, reworded", "")
    journal.note_once("two", "the words", "")
    assert [event.key for event in journal.state.history] == ["one", "two"]
