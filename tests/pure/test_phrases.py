"""A phrase is the same in every language until a view translates it."""

import time
from pathlib import Path

from handoff_takeover.language import speak, translate
from handoff_takeover.phrases import (
    clock_time,
    concat,
    counted,
    joined,
    listed,
    phrase,
    shortened,
    term,
    with_placeholders,
)


def test_a_phrase_prints_as_english_whatever_language_is_set():
    speak("zh-TW")
    words = phrase("{topic} is {state}", topic="login", state=term("failed"))
    assert f"{words}" == "login is failed"
    assert "failed" not in translate(words) and "login" in translate(words)


def test_a_plain_string_is_never_translated_or_filled_in():
    speak("zh-TW")
    assert translate("timed out") == "timed out" != translate(phrase("timed out"))
    assert "{state}" in translate(phrase("{topic} is {state}", topic="{state}", state="x"))


def test_values_keep_their_formats_and_any_other_value_becomes_text():
    assert str(phrase("${cost:.2f} in {path}", cost=1.5, path=Path("a/b"))) == "$1.50 in a/b"


def test_lists_counts_and_joins():
    assert str(listed(["a", "b", "c"], 2)) == "a, b and 1 more"
    assert [str(counted(number, "commit")) for number in (0, 1, 2)] == ["0 commits", "1 commit", "2 commits"]
    assert str(joined("; ", ["a", "", phrase("timed out")])) == "a; timed out"
    assert listed([]) == concat("", "") == term("") == ""


def test_a_time_on_another_day_has_its_weekday_in_either_language():
    monday_noon = time.mktime((2024, 1, 1, 12, 0, 0, 0, 0, -1))
    speak("zh-TW")
    assert (str(clock_time(monday_noon)), translate(clock_time(monday_noon))) == ("Mon 12:00", "週一 12:00")


def test_shortening_cuts_other_peoples_text_and_keeps_the_phrase_translatable():
    words = shortened(
        phrase("its {message}", message=phrase("git {command} failed: {output}", command="x", output="a\n" * 99)), 6
    )
    assert str(words) == "its git x failed: a a a…"
    speak("zh-TW")
    assert "failed" not in translate(words)


def test_separators_are_ours_and_take_the_marks_of_the_language():
    words = joined("; ", [joined(": ", ["a: b", joined(", ", ["c, d", "e"])]), "f"])
    speak("zh-TW")
    assert (str(words), translate(words)) == ("a: b: c, d, e; f", "a: b：c, d、e；f")


def test_only_the_placeholders_of_a_command_are_translated():
    command = "takeover answer TOPIC#Q1 --keep TOPIC '<answer>'"
    words = with_placeholders(command, "TOPIC", "<answer>")
    speak("zh-TW")
    assert (str(words), translate(words)) == (command, "takeover answer TOPIC#Q1 --keep <主題> '<回答>'")
