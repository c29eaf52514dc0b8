"""Commands that leave a trace, to show whether they ran."""


def with_check(check):
    return f"### Todos\n- [ ] T1 Write the file\n  - check: `{check}`\n"


def touch(project, name):
    return f"touch {project.shared}/ran-{name}"


def ran(project):
    return sorted(path.name.removeprefix("ran-") for path in project.shared.glob("ran-*"))
