"""Merging two changelogs by line, and taking an entry out again."""

import random
import re
from collections import Counter

import pytest

from handoff_takeover.git.changelogs import union, without

TOP = "# Changelog\n\n"
RELEASED = "## [1.0.0] - 2025-01-01\n\n### Added\n\n- Old.\n\n### Fixed\n\n- Older.\n"


def unreleased(**sections):
    parts = (f"### {name}\n\n" + "".join(f"- {each}\n" for each in items) + "\n" for name, items in sections.items())
    return f"{TOP}## [Unreleased]\n\n{''.join(parts)}{RELEASED}"


def test_lines_added_at_one_place_are_both_kept_in_the_order_of_landing():
    assert union("- old\n", "- a\n- old\n", "- b\n- old\n") == "- a\n- b\n- old\n"


def test_lines_added_at_different_places_stay_there():
    assert union("- old\n", "- a\n- old\n", "- old\n- b\n") == "- a\n- old\n- b\n"


@pytest.mark.parametrize("base", [TOP + RELEASED, unreleased()], ids=["two new headings", "one new heading"])
def test_headings_that_both_added_are_there_once(base):
    assert union(base, unreleased(Added="a"), unreleased(Added="b")) == unreleased(Added="ab")


@pytest.mark.parametrize("base", [TOP + RELEASED, unreleased()], ids=["new release", "old release"])
def test_different_sections_stand_under_one_release(base):
    assert union(base, unreleased(Added="a"), unreleased(Fixed="b")) == unreleased(Added="a", Fixed="b")


def test_an_entry_joins_its_own_section_and_not_the_last():
    merged = union(TOP + RELEASED, unreleased(Added="a", Fixed="f"), unreleased(Added="b"))
    assert merged == unreleased(Added="ab", Fixed="f")


def test_an_entry_that_both_added_is_there_once():
    assert union(unreleased(), unreleased(Added="ab"), unreleased(Added="b")) == unreleased(Added="ab")


def test_an_entry_of_several_lines_stays_whole():
    first, second = "- a\n  See the manual.\n", "- b\n  See the manual.\n"
    assert union(TOP, TOP + first, TOP + second) == TOP + first + second


def test_paragraphs_stay_apart():
    assert union("Old.\n", "One.\n\nOld.\n", "Two.\n\nOld.\n") == "One.\n\nTwo.\n\nOld.\n"


@pytest.mark.parametrize("fence", ["```", "~~~", "````"])
@pytest.mark.parametrize(
    ("above", "below"),
    [("## Next\n\n", "- old\n"), ("## Next\n\n", "{old}"), ("## Next\n\n{old}", "## 1.0\n"), ("{new}", "## 1.0\n")],
    ids=["above a line", "above an example", "below an example", "under a new heading"],
)
def test_entries_with_examples_stay_whole(fence, above, below):
    old, a, b = (f"- Add {name}:\n\n{fence}sh\n# use it\n\nrun {name}\n{fence}\n\n" for name in ("old", "a", "b"))

    def with_entries(entries):
        return TOP + (above + entries + below).format(old=old, new="## Next\n\n" if entries else "")

    assert union(with_entries(""), with_entries(a), with_entries(b)) == with_entries(a + b)
    assert without(with_entries(a + b), with_entries(""), with_entries(a)) == with_entries(b)


def test_an_entry_does_not_slip_into_a_release_that_was_made_meanwhile():
    base = f"{TOP}## Unreleased\n\n- old\n"
    released = f"{TOP}## Unreleased\n\n## 1.1\n\n- old\n"
    assert union(base, released, base + "- new\n") in (None, f"{TOP}## Unreleased\n\n- new\n\n## 1.1\n\n- old\n")


def test_underlined_headings_are_there_once():
    def changes(*items):
        new = "Unreleased\n----------\n\n" + "".join(f"* {item}\n" for item in items) + "\n" if items else ""
        return f"Changes\n=======\n\n{new}Version 10\n----------\n\n* Old\n"

    assert union(changes(), changes("a"), changes("b")) == changes("a", "b")


def test_windows_line_endings_are_kept():
    texts = (TOP + RELEASED, unreleased(Added="a"), unreleased(Added="b"), unreleased(Added="ab"))
    *sides, merged = (text.replace("\n", "\r\n") for text in texts)
    assert union(*sides) == merged


def test_one_windows_line_ending_does_not_spread_to_the_other_lines():
    old = "- old\r\n- older\n"
    assert union(old, "- a\n" + old, "- b\n" + old) == "- a\n- b\n" + old


def test_lines_after_a_last_line_with_no_newline_are_not_run_together():
    assert union("- old", "- old\n- a", "- old\n- b").splitlines() == ["- old", "- a", "- b"]


def test_traditional_chinese_headings_are_there_once():
    def changes(*items):
        new = "## 尚未發佈\n\n### 新增\n\n" + "".join(f"- {item}\n" for item in items) + "\n" if items else ""
        return f"# 更新紀錄\n\n{new}## 1.0\n\n### 新增\n\n- 購物車\n"

    assert union(changes(), changes("結帳"), changes("退貨")) == changes("結帳", "退貨")


@pytest.mark.parametrize("changed", ["- one!\n- two\n", "- two\n", "- two\n- one\n", ""])
def test_a_side_that_does_more_than_add_is_not_merged(changed):
    base = "- one\n- two\n"
    assert union(base, changed, "- new\n" + base) is None
    assert union(base, "- new\n" + base, changed) is None


def test_an_entry_is_taken_out_and_its_heading_stays_for_the_others():
    assert without(unreleased(Added="ab"), TOP + RELEASED, unreleased(Added="a")) == unreleased(Added="b")


def test_an_entry_is_taken_out_of_its_own_section_though_another_has_the_same_words():
    text = unreleased(Added=["Docs."], Fixed=["Docs.", "b"])
    assert without(text, unreleased(), unreleased(Fixed=["Docs."])) == unreleased(Added=["Docs."], Fixed="b")


def test_an_entry_that_was_released_since_is_taken_out():
    assert without("## 1.1\n- a\n- b\n", "## Next\n", "## Next\n- a\n") == "## 1.1\n- b\n"


def test_an_entry_that_was_reworded_since_is_not_taken_out():
    assert without(unreleased(Added=["a, reworded"]), unreleased(), unreleased(Added="a")) is None


def test_a_change_that_did_more_than_add_is_not_taken_out():
    assert without("- b\n- new\n", "- old\n", "- new\n") is None


# A changelog for the properties: {release: {section: [entries]}}, each in the order of the file.
SECTIONS = ["Added", "Changed", "Fixed", "新增"]


def grown(rng, log, name):
    """With up to three more entries, and the headings that they need."""
    sections = {section: list(entries) for section, entries in log.get("Unreleased", {}).items()}
    for number in range(rng.randint(1, 3)):
        if (section := rng.choice(SECTIONS)) not in sections:
            order = list(sections.items())
            order.insert(rng.randint(0, len(order)), (section, []))
            sections = dict(order)
        sections[section].insert(rng.randint(0, len(sections[section])), f"- {name} {number}")
    return {"Unreleased": sections} | {release: old for release, old in log.items() if release != "Unreleased"}


def written(log, form):
    def heading(title, level):
        return [title, "=-~"[level] * 10] if form == "underlined" else [f"{'#' * (level + 1)} {title}"]

    gap = [] if form == "tight" else [""]
    lines = [*heading("Changelog", 0), ""]
    for release, sections in log.items():
        lines += heading(release, 1) + gap
        for section, entries in sections.items():
            lines += [*heading(section, 2), *gap, *entries, ""]
    return ("\r\n" if form == "windows" else "\n").join(lines)


def outline(text):
    """Each heading and entry, with the headings that it stands under."""
    found, release, section = Counter(), "", ""
    for line in (line.lstrip("# ") for line in text.splitlines() if line.strip("=-~")):
        if line in SECTIONS:
            section = line
        elif not line.startswith("- "):
            release, section = line, ""
        found[release, section, line] += 1
    return found


@pytest.mark.parametrize("form", ["spaced", "tight", "underlined", "windows"])
def test_no_line_is_lost_no_heading_is_doubled_and_each_entry_stays_under_its_heading(form):
    for seed in range(150):
        rng = random.Random(seed)
        log = {release: grown(rng, {}, release)["Unreleased"] for release in ["1.1", "1.0"][: rng.randint(0, 2)]}
        log = rng.choice([log, {"Unreleased": {}} | log, grown(rng, log, "earlier")])
        base = written(log, form)
        merged = written(grown(rng, log, "a"), form)
        for name in "bc":
            ours, theirs = merged, written(grown(rng, log, name), form)

            merged = union(base, ours, theirs)

            story = "\n>>>>\n".join([f"seed {seed}", base, ours, theirs, str(merged)])
            assert merged is not None, story
            assert outline(merged) == outline(ours) | outline(theirs), story
            assert "\n\n\n" not in merged.replace("\r", ""), story
            assert not re.search(r"(?m)^- .*\n[^-\r\n]", merged), story  # a blank line above each heading

        left = outline(without(merged, base, theirs))
        assert list(outline(merged) - left) == [key for key in outline(merged) if key[2].startswith("- c ")], story
