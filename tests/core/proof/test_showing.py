"""A todo's `show` runs on the old code and the new, and what it gives reaches the reviewer and the person."""

import re
from pathlib import Path

from handoff_takeover.core.proof import showing, shown_text
from handoff_takeover.logs import reader
from handoff_takeover.report import detail
from handoff_takeover.report.report import gather
from handoff_takeover.views import lane as lane_view
from handoff_takeover.views import report as view
from support.project import start
from support.proving import todos_with

SHOW = 'cat price.txt; cp price.txt "$HANDOFF_SHOW/page.png"'


def shown(project, steps, command, work=None, **config):
    project.write("price.txt", "OLD-PRICE\n")
    project.log("a", todos_with({"show": command}))
    start(project, **config)
    return steps.in_review("a", work or {"price.txt": "NEW-PRICE\n"})


def page_of(steps):
    report = gather(steps.ws)
    return view.html(report, {lane.number: "" for lane in report.lanes}, "en")


def test_both_sides_reach_the_reviewer_the_terminal_and_the_page_and_never_git(project, steps):
    project.write("docs/handoffs/a/mockup.png", "MOCKUP")
    lane = shown(project, steps, SHOW)

    brief = steps.brief_of(lane)
    assert brief.index("OLD-PRICE") < brief.index("NEW-PRICE") and str(project.root) + "/" not in brief
    pictures = [Path(lane.worker.job.posted.cwd, path) for path in re.findall("look at the picture `(.*)`", brief)]
    assert [picture.read_text() for picture in pictures] == ["OLD-PRICE\n", "NEW-PRICE\n"]
    steps.review_and_land(lane)
    steps.clean(lane)
    steps.end()

    said = lane_view.render(detail.gather(steps.ws, lane, with_diff=False), steps.ws.planner.plan()).text().plain
    assert "OLD-PRICE" in said and "NEW-PRICE" in said and "done/a/mockup.png" in said
    assert [Path(path).read_text() for path in re.findall(r"/\S+page.png$", said, re.M)] == [
        "OLD-PRICE\n",
        "NEW-PRICE\n",
    ]
    assert re.findall('src="data:image/png;base64,(.*?)"', page_of(steps)) == [
        "T0xELVBSSUNFCg==",
        "TkVXLVBSSUNFCg==",
        "TU9DS1VQ",
    ]
    assert "page.png" not in project.git("log", "--all", "--name-only", "--format=")


def test_a_show_needs_consent_like_a_check(project):
    start(project, "b")
    project.run()
    project.log("a", todos_with({"show": f"touch {project.shared}/ran"}))

    (need,) = project.takeover("run", "--json", code=3).json["needs"]

    assert "consent" in need["message"] and "touch" in need["message"]
    assert not (project.shared / "ran").exists()


def test_one_that_fails_on_the_new_code_is_put_before_the_reviewer_and_the_person(project, steps):
    lane = shown(project, steps, "grep OLD price.txt")

    brief = steps.brief_of(lane)
    assert brief.index("A `show` fails on the new code") < brief.index("## The todos")
    assert "After, where it failed with exit 1" in brief
    assert "the `show` of T1 fails (exit 1)" in view.markdown(gather(steps.ws))


def test_one_that_shows_no_difference_says_so(project, steps):
    lane = shown(project, steps, 'pwd; echo "$HANDOFF_SHOW"; cp README.md "$HANDOFF_SHOW/same.png"')
    assert "It gives the same before and after" in steps.brief_of(lane)
    assert "gives the same before and after" in view.markdown(gather(steps.ws))


def test_only_a_few_real_pictures_are_kept(project, steps):
    many = "for n in 1 2 3 4 5 6 7; do echo $n > m$n.png; done"
    odd = "ln -s $HOME/.gitconfig a-link.png; head -c 5000001 /dev/zero > b-huge.png; echo > c.html"
    lane = shown(project, steps, f"cd $HANDOFF_SHOW; {many}; {odd}; head -c 3000000 /dev/zero | tr -c x x")

    after = lane.shows[0].after
    assert after.pictures == [f"m{number}.png" for number in range(1, showing.MOST_PICTURES + 1)]
    assert after.left_out == ["a-link.png", "b-huge.png", "c.html", "m7.png"]
    assert len(after.text) == shown_text.LONGEST
    assert sum(file.stat().st_size for file in (steps.ws.home / "output").rglob("*") if file.is_file()) < 1000


def test_its_words_stay_text_and_a_secret_is_masked(project, steps):
    project.write(".gitignore", ".env\n")
    project.write(".env", "API_TOKEN=made-up-Horse-41-value\n")
    command = "cat .env price.txt; cat .env >&2; cp .env $HANDOFF_SHOW/env.svg; false"
    lane = shown(project, steps, command, {"price.txt": "<script>\x07```\n"}, extra='[worktrees]\ncopy = [".env"]')

    after = lane.shows[0].after
    assert "API_TOKEN=[secret]" in after.text and "Horse" not in after.text
    assert Path(after.folder, "env.svg").read_text() == "API_TOKEN=[secret]\n"
    assert "<script>" not in page_of(steps) and "\x07" not in page_of(steps) + steps.brief_of(lane)


def test_a_picture_that_git_ignores_is_a_mockup_only_if_the_log_names_it(project, steps):
    project.write(".gitignore", "*.png\n")
    project.write("docs/handoffs/a/private.png", "PRIVATE")
    project.write("docs/handoffs/a/page.png", "NAMED")
    shown(project, steps, SHOW)
    assert [Path(path).name for path in gather(steps.ws).lanes[0].mockups] == ["page.png"]


def test_a_picture_that_was_pruned_is_named_in_its_place(project, steps):
    lane = shown(project, steps, SHOW)
    Path(lane.shows[0].before.folder, "page.png").unlink()
    assert "The picture page.png is gone" in page_of(steps)


def test_a_long_output_keeps_the_place_where_it_differs():
    lines = [f"line {number}" for number in range(5000)]
    changed = [*lines[:3000], "CHANGED", *lines[3001:3500], "ADDED", *lines[3500:]]
    before, after = shown_text.excerpts("\n".join(lines), "\n".join(changed))
    assert "line 3000" in before and "CHANGED" in after and "ADDED" in after and len(after) < 200

    before, after = shown_text.excerpts("x" * 9000 + "OLD" + "y" * 9000, "x" * 9000 + "NEW" + "y" * 9000)
    assert "OLD" in before and "NEW" in after and len(after) == shown_text.LONGEST


def test_stderr_is_shown_unless_all_went_well_and_there_is_a_picture(project, steps):
    lane = shown(project, steps, "echo SAID; echo NOISE >&2; grep -q OLD price.txt || echo > $HANDOFF_SHOW/page.png")
    assert (lane.shows[0].before.text, lane.shows[0].after.text) == ("SAID\nNOISE", "SAID")


def test_it_does_not_meet_a_server_that_was_left_on_the_lanes_port(project, steps):
    project.log("a", todos_with({"show": "echo $HANDOFF_PORT"}))
    start(project)
    lane = steps.in_review()
    assert str(lane.opened.port) not in (lane.shows[0].before.text, lane.shows[0].after.text)


def test_outputs_that_differ_only_past_the_limit_are_not_the_same(project, steps):
    lane = shown(project, steps, "head -c 1100000 /dev/zero | tr -c '' '\\\\n' | sed s/^/x/; cat price.txt")
    (show,) = lane.shows
    assert not show.is_same and show.after.text.count("\n") < shown_text.MOST_LINES


def test_it_runs_alone_in_a_new_worktree(project, steps):
    project.write(".gitignore", "deps\n")
    lane = shown(project, steps, "cat deps", checks={"setup": "echo once >> deps", "test": "true"})
    assert (lane.shows[0].before.text, lane.shows[0].after.text) == ("once", "once")


def test_a_log_with_a_show_has_the_fingerprint_that_releases_without_that_field_gave_it():
    (todo,) = reader.read("a", "log.md", todos_with({"show": "cat a"})).todos
    assert (todo.shows, todo.fingerprint) == (["cat a"], "f775daf1d8b0280434d07d64")
