"""Our own pauses, in seconds. They are no user setting: tests shorten them with JSON in `HANDOFF_WAITS`."""

import os
from functools import cache

import msgspec


class Waits(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    settle: float = 3.0  # a log that changed must stay as it is for this long before it is acted on
    tick: float = 0.25  # between two looks at the logs and the journal while steps run
    idle_tick: float = 1.0  # the same while nothing runs
    conflict_watch: float = 2.0  # between two looks for conflicts among running lanes
    first_retry: float = 2.0  # before a stalled step is tried again. It doubles, up to one of the next two
    slowest_retry: float = 15.0
    slowest_retry_after_failure: float = 300.0
    first_rate_limit: float = 5.0  # before a rate-limited agent is called again. It doubles, up to the next
    longest_rate_limit: float = 300.0
    grace: float = 3.0  # between SIGTERM and SIGKILL
    glance: float = 2.0  # between two looks at what needs the person, off a terminal
    poll: float = 15.0  # between two fetches, where work lands by pull request
    longest_git: float = 1800.0  # for one git command of ours, which a filter or a lazy fetch can hang
    demo: float = 0.7  # for each call of the demo's agent, so that the screen can be followed


@cache
def waits() -> Waits:
    return msgspec.json.decode(os.environ.get("HANDOFF_WAITS", "{}"), type=Waits)
