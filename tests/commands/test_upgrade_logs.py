"""The migration itself. That the work then carries on is in promises/test_upgraded_logs.py."""

import json
from pathlib import Path

from handoff_takeover.commands import upgrade_logs
from support import half_done
from support.library import statuses, workspace
from support.scouting import DRAFT, LOG

STORED = Path(__file__).parents[1] / "stored" / "free-form-0.1.0.json"


def texts(project):
    return {path.parent.name: path.read_text() for path in project.root.glob("docs/handoffs/*/log.md")}


def test_a_log_is_migrated_once_even_if_it_is_doubted_again(project):
    half_done.unpack(project, json.loads(STORED.read_text(encoding="utf-8")))
    upgrade_logs.accept_begun(workspace(project))
    assert texts(project)["partial"].count("kind=begun") == 1
    project.write("docs/handoffs/partial/log.md", texts(project)["partial"].replace("Add a button", "Add a link"))
    assert statuses(project)["partial"] == "needs_reading"
    before = texts(project)

    upgrade_logs.accept_begun(workspace(project))

    assert texts(project) == before


def test_with_nothing_to_migrate_no_lock_is_taken(project):
    project.log("export", DRAFT)
    ws = workspace(project)

    upgrade_logs.accept_begun(ws)

    assert (project.read(LOG), (ws.home / "logs.lock").exists()) == (DRAFT, False)
