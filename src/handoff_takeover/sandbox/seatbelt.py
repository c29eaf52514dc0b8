"""macOS: the command line of `sandbox-exec` for a policy. In a profile, the last rule that matches wins."""

from handoff_takeover.sandbox.policy import Policy

PROGRAM = "/usr/bin/sandbox-exec"
_BEGINNING = [
    "(version 1)",
    "(allow default)",
    "(deny file-write*)",
    '(allow file-write* (subpath "/dev"))',
    '(allow process-exec (with no-sandbox) (literal "/bin/ps"))',  # it is setuid, and so cannot start in a sandbox
]


def prefix(policy: Policy) -> list[str]:
    """Paths are passed as parameters, so that none needs quoting."""
    rules = [
        *(("deny file-write*", path) for path in policy.guarded),
        *(("deny file-read-data file-write*", path) for path in policy.hidden),
        *(("allow file-read-data", path) for path in policy.read),
        *(("allow file-read-data file-write*", path) for path in policy.write),
        *(("allow file-write*", path) for path in policy.add_only),
        *(("deny file-write-unlink", path) for path in policy.add_only),
    ]
    rules.sort(key=lambda rule: len(rule[1].parts))  # the nearest folder comes last
    profile = list(_BEGINNING)
    parameters = []
    for number, (action, path) in enumerate(rules):
        profile.append(f'({action} (subpath (param "PATH_{number}")))')
        parameters += ["-D", f"PATH_{number}={path}"]
    return [PROGRAM, "-p", "\n".join(profile), *parameters, "--"]
