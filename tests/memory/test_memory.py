"""A brief gives what was decided earlier about its files, and what has changed in them since its log."""

from handoff_takeover.memory.recall import ROOM

# A topic called `cart-1` adds a line to `cart.txt`.
APPENDS = """
    def builder():
        with open(f"{topic.partition('-')[0]}.txt", "a") as file:
            file.write(f"{topic}\\n")
"""


def hand_off(project, topic, *decisions, files="", after=""):
    files = files or f"{topic.partition('-')[0]}.txt"
    listed = "".join(f"- D{number} {text}\n" for number, text in enumerate(decisions, 1))
    head = f"### Decisions\n#### Approved\n{listed}" if decisions else ""
    project.log(topic, f"{head}### Todos\n- [ ] T1 Add a line\n  - files: `{files}`\n", depends_on=after.split())


def section(call, heading="Decided earlier, in the same files"):
    return call["brief"].partition(f"\n## {heading}\n")[2].partition("\n## ")[0]


def test_builder_and_reviewer_get_the_standing_decisions_about_their_files_newest_first(project):
    project.configure(APPENDS)
    hand_off(
        project, "cart-b", "Keep cents\n  - reason: floats drift", "Use XML\n  - withdrawn: no", "`cart.most = 10`"
    )
    hand_off(project, "menu-a", "Sort by name")
    project.commit()
    project.run()
    hand_off(project, "cart-a", "Allow more: `cart.most = 99`")
    project.run()
    hand_off(project, "cart-undone", "Free shipping")
    project.run()
    project.takeover("undo", "cart-undone")
    hand_off(project, "cart-new")
    hand_off(project, "other-new")
    project.run("cart-new", "other-new")

    builder, reviewer = project.calls(topic="cart-new")
    remembered = section(builder)
    assert remembered.strip() == section(reviewer).strip()
    assert remembered.index("cart.most = 99") < remembered.index("Keep cents Reason: floats drift")
    for gone in "XML", "most = 10", "Sort by name", "Free shipping":
        assert gone not in builder["brief"] + reviewer["brief"]
    assert [section(call) for call in project.calls(topic="other-new")] == ["", ""]


def test_what_is_remembered_is_bounded_and_the_oldest_goes(project):
    project.configure(APPENDS)
    hand_off(project, "cart-1", "The oldest decision, " + "which is long " * 25)
    hand_off(project, "cart-2", *(f"Rule {n} " + "is long " * 200 for n in range(40)), after="cart-1")
    project.commit()
    project.run()
    hand_off(project, "cart-3", files="*.txt")
    project.run()

    remembered = section(project.calls("builder", "cart-3")[0])

    assert "Rule 0 " in remembered and "oldest" not in remembered and ROOM / 2 < len(remembered) < ROOM + 200


def test_a_landing_that_was_reset_away_decides_nothing(project):
    project.configure(APPENDS)
    hand_off(project, "cart-1", "Keep cents")
    before = project.commit()
    project.run()
    project.git("reset", "-q", "--hard", before)
    hand_off(project, "cart-2")
    project.run("cart-2")

    assert section(project.calls("builder", "cart-2")[0]) == ""


def test_the_builder_is_told_what_changed_in_its_files_since_the_log_was_written(project):
    project.configure(APPENDS)
    project.write("cart.txt", "one\n")
    project.commit("Before the log")
    hand_off(project, "cart-1")
    hand_off(project, "menu-1")
    project.commit("Hand off")
    project.write("cart.txt", "two\n")
    changed = project.commit("Rework the cart")
    project.write("README.md", "new\n")
    project.commit("Elsewhere")
    project.run()

    cart, menu = (section(project.calls("builder", t)[0], "Changed since the log was written") for t in project.done())

    assert [line for line in cart.splitlines() if line[:1] == "-"] == [f"- {changed[:7]} Rework the cart: `cart.txt`"]
    assert menu == ""


def test_a_dependent_that_starts_at_once_hears_the_decisions_of_its_dependency(project):
    project.configure(APPENDS)
    hand_off(project, "cart-1", "Keep the cart tiny")
    hand_off(project, "cart-2", after="cart-1")

    project.run()

    assert "Keep the cart tiny" in section(project.calls("builder", "cart-2")[0])
