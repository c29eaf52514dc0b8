"""`handoff check`."""

from support.writing import BODY, KEY


def found_by_check(project, logs, code):
    for topic, (body, _, _) in logs.items():
        project.log(topic, body)
    problems = project.handoff("check", "--json", code=code).json["problems"]
    for topic, (_, line, words) in logs.items():
        assert [p["line"] for p in problems if p["topic"] == topic and words in p["message"] and p["hint"]] == [line]
    return problems


def test_check_says_one_thing_about_an_untouched_scaffold(project):
    project.handoff("new", "login")

    [problem] = project.handoff("check", "--json", code=1).json["problems"]

    assert problem["message"] == "the template is not filled in"


def test_check_fails_on_what_would_stop_a_stranger(project):
    logs = {
        "hint": (f"{BODY}### Context\n<!-- fill: why -->\n", 12, "not filled in"),
        "prose": ("We talked.\n", 1, "no todos"),
        "unknown": (f"---\ndepends_on: nowhere\n---\n{BODY}", 2, "nowhere"),
        "circle": (f"---\ndepends_on: circle\n---\n{BODY}", 2, "cycle"),
        "secret": (f"{BODY}### Context\n{KEY}\n", 12, "AWS"),
    }
    problems = found_by_check(project, logs, code=1)
    assert {problem["topic"] for problem in problems if problem["level"] == "error"} == set(logs)
    assert KEY not in str(problems)

    project.log("sound", BODY)
    assert project.handoff("check", "sound", "--json").json["problems"] == []


def test_check_only_warns_about_what_is_thin(project):
    logs = {
        "files": (BODY.replace("  - files: `export.py`\n", ""), 4, "no files"),
        "acceptance": (BODY.replace("  - accept: the file opens\n", ""), 4, "no acceptance"),
        "reason": (BODY.replace(", because finance reads it", ""), 2, "no reason"),
        "decider": (BODY.replace("  - decider: user\n", ""), 8, "no decider"),
        "grade": (f"{BODY}### Context\nSuggestion: add an index.\n", 12, "no grade"),
        "evidence": (f"{BODY}### Context\nAdd an index. Suggestion (🏆 highly confident)\n", 12, "no evidence"),
    }
    assert len(found_by_check(project, logs, code=0)) == len(logs)


def test_check_names_files_that_moved_on_since_the_handoff(project):
    for name in ("gone", "changed", "same"):
        project.write(f"{name}.py", name)
    project.commit()
    body = BODY.replace("`export.py`", "`gone.py`, `changed.py`, `same.py`, `future.py`")
    project.handoff("new", "export", "--from", "-", stdin=body)
    project.git("rm", "-q", "gone.py")
    project.write("changed.py", "other")
    project.commit()

    said = [
        problem["message"].partition(" since")[0] for problem in project.handoff("check", "--json").json["problems"]
    ]
    assert sorted(said) == ["changed.py has changed", "gone.py is gone"]


def test_an_attachment_that_is_missing_is_named_once(project):
    project.write("docs/handoffs/a/is here.png", "")
    present = "![a](is%20here.png) [b](README.md#top) [c](../../../README.md)"
    present += " [d](https://x.test/a.png) [e](/cart) [f](new.py)"
    missing = "![a](mockup.png) ![again](mockup.png)\n![b](/Users/x/shot.png) `docs/handoffs/a/trace.log`"
    examples = "`![x](in-code.png)` <someone@x.test>"
    todo = "### Todos\n- [ ] T1 Do it\n  - files: `new.py`\n  - accept: done\n"
    project.log("a", f"### Context\n{present}\n{missing}\n{examples}\n{todo}")

    problems = project.handoff("check", "--json").json["problems"]

    assert sorted((each["line"], each["message"].split()[3]) for each in problems) == [
        (3, "mockup.png,"),
        (4, "/Users/x/shot.png,"),
        (4, "docs/handoffs/a/trace.log,"),
    ]


def test_the_writer_of_a_log_hears_that_another_avoids_its_file(project):
    project.log("a", "### Todos\n- [ ] T1 Do it\n  - files: `a.py`\n  - accept: done\n")
    project.log("b", "### Todos\n- [ ] T1 Do it\n  - files: `b.py`\n  - accept: done\n  - avoid: `a.py`\n")
    for topics in (["a"], ["b"], []):
        assert project.handoff("check", *topics).text.count("says to avoid a.py") == 1
