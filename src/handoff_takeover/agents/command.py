"""Any program: the brief on stdin, the reply in the file that HANDOFF_REPLY names."""

from pathlib import Path
from typing import Any

from handoff_takeover import files
from handoff_takeover.agents.protocol import Access, Launch, Outcome, Printed, Request, confined
from handoff_takeover.phrases import Words

RATE_LIMITED = 75  # the exit status EX_TEMPFAIL of sysexits.h


class Command:
    reports_cost = False
    has_stream = False
    running_totals: tuple[str, ...] = ()

    def __init__(self, argv: list[str]) -> None:
        self.program = argv[0]
        self.argv = argv

    def access(self, checkout: Path) -> Access:
        """We know nothing of it, so the user lists what it needs under `[sandbox]`."""
        return Access()

    def launch(self, request: Request) -> Launch:
        model = {"HANDOFF_MODEL": request.options.model} if request.options.model else {}
        return Launch(confined(request, [*self.argv, *request.options.args]), model)

    def activity(self, event: dict[str, Any]) -> Words:
        return ""

    def outcome(self, printed: Printed) -> Outcome:
        if printed.status == 0:
            return Outcome()
        said = files.tail(printed.stderr, 1500) or files.tail(printed.stdout, 1500)
        return Outcome(ending="rate_limited" if printed.status == RATE_LIMITED else "crashed", message=said)
