"""What `takeover doctor` finds, through the command or in the test's own process.

The sandbox is left out, since these tests also run on a machine that cannot confine.
"""

from handoff_takeover.onboarding import doctor
from support.library import workspace

CHECKS = {"test": ". tests/run.sh"}  # of the `ready` fixture


def findings(project, *args, code, **options):
    """What the command says is not ok, as `check: level: message` lines."""
    found = project.takeover("doctor", "--json", *(args or ["--yes"]), code=code, **options).json["findings"]
    assert all(list(finding) == ["check", "level", "message", "hint"] for finding in found)
    found = [finding for finding in found if finding["level"] != "ok" and finding["check"] != "sandbox"]
    assert all(finding["hint"] for finding in found)
    return "\n".join("{check}: {level}: {message}".format(**finding) for finding in found)


def examine(project):
    """What is not ok, as pairs of a check's name and a notice."""
    found = doctor.examine(workspace(project), lambda commands: False, yes=True)
    found = [(check, notice) for check, notice in found if notice.level != "ok" and check != "sandbox"]
    assert all(notice.hint for _, notice in found)
    return found


def errors(project):
    """The message and the hint of each check that has an error. No check may have two."""
    found = [(check, notice) for check, notice in examine(project) if notice.is_error]
    assert len(found) == len(dict(found)), found
    return {check: (str(notice.message), str(notice.hint)) for check, notice in found}
