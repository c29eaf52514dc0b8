"""A brief gives what was decided earlier about its files, and what has changed in them since its log."""

from handoff_takeover.memory.recall import ROOM
from support.steps import write


def hand_off(project, topic, *decisions, files="", after=""):
    """By default, a topic called `cart-1` is to change the folder `cart/`."""
    files = files or f"{topic.partition('-')[0]}/"
    listed = "".join(f"- D{number} {text}\n" for number, text in enumerate(decisions, 1))
    head = f"### Decisions\n#### Approved\n{listed}" if decisions else ""
    project.log(topic, f"{head}### Todos\n- [ ] T1 Add a line\n  - files: `{files}`\n", depends_on=after.split())


def work_of(topic):
    return {topic.replace("-", "/"): "done\n"}


def land(steps, *topics):
    steps.land_and_clean(*(steps.approved(topic, work_of(topic)) for topic in topics))


def both_briefs(steps, topic):
    lane = steps.start(topic)
    for_builder = steps.brief_of(lane)
    write(lane, work_of(topic))
    assert steps.verify(lane) is None
    return for_builder, steps.brief_of(lane)


def section(brief, heading="Decided earlier, in the same files"):
    return brief.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]


def test_a_decision_comes_with_its_id_and_with_the_todos_that_were_dropped_after_it(project, steps):
    hand_off(project, "cart-a", "Cache the total")
    project.write("docs/handoffs/cart-a/log.md", project.read("docs/handoffs/cart-a/log.md") + "- [ ] T2 Cache it\n")
    project.takeover("drop", "cart-a#T2", "--why", "No such column")
    land(steps, "cart-a")
    hand_off(project, "cart-new")

    remembered = section(both_briefs(steps, "cart-new")[0])

    assert "D1 Cache the total" in remembered and "Cache it Reason: No such column" in remembered


def test_builder_and_reviewer_get_the_decisions_in_force_about_their_files_newest_first(project, steps):
    cents = "Keep cents\n  - reason: floats drift"
    hand_off(project, "cart-b", cents, "Use XML\n  - withdrawn: no", "`cart.most = 10`")
    hand_off(project, "menu-a", "Sort by name")
    land(steps, "cart-b", "menu-a")
    hand_off(project, "cart-c", "Allow more: `cart.most = 99`")
    hand_off(project, "cart-undone", "Free shipping")
    land(steps, "cart-c", "cart-undone")
    steps.release()
    project.takeover("undo", "cart-undone", "--yes")
    hand_off(project, "cart-new")
    hand_off(project, "other-new")

    builder, reviewer = both_briefs(steps, "cart-new")

    remembered = section(builder)
    assert remembered.strip() == section(reviewer).strip()
    assert remembered.index("cart.most = 99") < remembered.index("Keep cents Reason: floats drift")
    for gone in "XML", "most = 10", "Sort by name", "Free shipping":
        assert gone not in builder + reviewer
    assert list(map(section, both_briefs(steps, "other-new"))) == ["", ""]


def test_what_is_remembered_is_bounded_and_the_oldest_goes(project, steps):
    hand_off(project, "cart-1", "The oldest decision, " + "which is long " * 25)
    hand_off(project, "cart-2", *(f"Rule {n} " + "is long " * 200 for n in range(40)))
    land(steps, "cart-1", "cart-2")
    hand_off(project, "cart-3", files="*/*")

    remembered = section(steps.brief_of(steps.start("cart-3")))

    assert "Rule 0 " in remembered and "oldest" not in remembered and ROOM / 2 < len(remembered) < ROOM + 200


def test_a_landing_that_was_reset_away_decides_nothing(project, steps):
    project.configure(None)
    hand_off(project, "cart-1", "Keep cents")
    before = project.commit()
    land(steps, "cart-1")
    steps.release()
    with_results = project.read("docs/handoffs/done/cart-1/log.md")
    project.git("reset", "-q", "--hard", before)
    hand_off(project, "cart-2")

    assert section(steps.brief_of(steps.start("cart-2"))) == ""

    project.git("rm", "-qr", "docs/handoffs/cart-1")
    project.write("docs/handoffs/done/cart-1/log.md", with_results)
    hand_off(project, "cart-3")
    assert section(steps.brief_of(steps.start("cart-3"))) == "", "its log is in done/, and its work is not there"


def test_a_topic_that_was_closed_by_hand_is_known_by_the_files_of_its_todos(project, steps):
    for topic in "cart", "menu":
        todo = f"- [x] T1 Add a line\n  - files: `{topic}/rows.txt`\n"
        project.log(f"done/{topic}", f"### Decisions\n- D1 Keep the {topic} tiny\n### Todos\n{todo}")
    hand_off(project, "cart-2", files="cart/rows.txt")

    remembered = section(steps.brief_of(steps.start("cart-2")))

    assert "Keep the cart tiny" in remembered and "menu" not in remembered


def test_the_builder_is_told_what_changed_in_its_files_since_the_log_was_written(project, steps):
    project.write("cart.txt", "one\n")
    project.commit("Before the log")
    hand_off(project, "cart-1", files="cart.txt")
    hand_off(project, "menu-1")
    project.commit("Hand off")
    project.write("cart.txt", "two\n")
    changed = project.commit("Rework the cart")
    project.write("README.md", "new\n")
    project.commit("Elsewhere")

    briefs = [steps.brief_of(steps.start(topic)) for topic in ("cart-1", "menu-1")]

    cart, menu = (section(brief, "Changed since the log was written") for brief in briefs)
    assert [line for line in cart.splitlines() if line[:1] == "-"] == [f"- {changed[:7]} Rework the cart: `cart.txt`"]
    assert menu == ""


def test_a_dependent_that_starts_at_once_hears_the_decisions_of_its_dependency(project, steps):
    hand_off(project, "cart-1", "Keep the cart tiny")
    hand_off(project, "cart-2", after="cart-1")
    steps.approved("cart-1", work_of("cart-1"))
    steps.release()

    [job] = project.next()["jobs"]

    assert "Keep the cart tiny" in section(project.read(job["brief"]))
