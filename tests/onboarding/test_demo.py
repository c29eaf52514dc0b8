"""The demo shows all that it promises, with real git and real tests."""

import sys


def test_the_demo_meets_each_kind_of_trouble_and_lands_everything(project, tmp_path, set_waits):
    set_waits(demo=0.1)
    shop = tmp_path / "a demo"
    said = project.takeover("demo", shop).text
    report = project.takeover("report", "--json", cwd=shop).json

    assert "replays prepared edits" in said and "handoff init" in said
    assert {lane["state"] for lane in report["lanes"]} == {"closed"}
    assert sorted(back["cause"] for lane in report["lanes"] for back in lane["rejections"]) == [
        "review",
        "review",
        "together",
    ]
    assert "add lines at one place in shop/settings.py; keeping both" in said
    assert "thousands: the old tests fail on its code" in said and "was gutted" in said
    assert "coupons No test needs 3 of 8 changed lines, at `shop/coupons.py:9`" in said
    assert "thousands $1234567.89 → $1,234,567.89" in said and "could not check: a price below zero" in said
    assert "<pre>$1,234,567.89</pre>" in (shop / "report.html").read_text()
    assert (shop / "shop/coupons.py").read_text().splitlines()[8].startswith("def require_valid")
    assert report["status"]["grades"] == {"reviewed": 0, "tested": 5, "proven": 2}
    assert (shop / "docs/handoffs/done/運費/log.md").exists()
    assert project.git("status", "--porcelain", cwd=shop) == ""

    behind = project.handoff("why", "shop/tax.py:2", cwd=shop).text
    assert "D1" in behind and "proven" in behind and "docs/handoffs/done/tax/log.md" in behind
    [noticed] = report["status"]["noticed"]
    project.handoff("new", "refunds", "--noticed", noticed["id"], cwd=shop)
    [draft] = project.handoff("list", "--json", cwd=shop).json["topics"]
    assert (draft["name"], draft["status"]) == ("refunds", "draft")
    assert "shop/money.py shows a refund" in (shop / "docs/handoffs/refunds/log.md").read_text()
    project.git("stash", "-qu", cwd=shop)

    for commit in project.git("rev-list", "--first-parent", "--merges", "main", cwd=shop).split():
        project.git("checkout", "-q", commit, cwd=shop)
        project.command(sys.executable, "-B", "-m", "unittest", code=0, cwd=shop)


def test_the_demo_leaves_a_folder_with_something_in_it_alone(project):
    assert "not an empty folder" in project.takeover("demo", project.root, code=2).err
    assert project.git("status", "--porcelain") == ""
