"""The ways in which a call of an agent program can end, and how to tell them apart from what it reports."""

import re
from typing import Literal

Ending = Literal[
    "finished",
    "crashed",  # after it had begun to work. What it left is verified like any work
    "rate_limited",  # a limit or an outage: waiting helps
    "logged_out",
    "refused",  # an empty balance, an unknown model, a failure at start-up: only a person can help
    "over_budget",
    "forgotten",  # the conversation that it was to resume is gone
]
_SIGNS: dict[Ending, str] = {  # the first that matches counts
    "forgotten": r"no (conversation|rollout|previous sessions?) found|session not found|invalid session",
    # Codex's words for an empty balance. Gemini's "Quota exceeded for ..." is a limit that ends.
    "refused": r"^Quota exceeded\. |credit balance|out of credits|status 40[24]\b"
    r"|model.not.found|\bmodel\b.{0,80}(does not exist|is not supported)",
    "rate_limited": r"\b(429|529|503)\b|rate.?limit|usage limit|overloaded|quota|RESOURCE_EXHAUSTED"
    r"|(status|code)\W{1,4}5\d\d\b|at capacity|high demand|stream disconnected|connection failed|error sending request",
    "logged_out": r"\b401\b|unauthori[sz]ed|authenticat|not logged in|/login|sign in again|api.?key|auth method"
    r"|Missing environment variable",  # the one that holds the key of a Codex provider
}


def ending_from_words(error: str) -> Ending:
    """For programs that say what went wrong only in words."""
    for ending, sign in _SIGNS.items():
        if re.search(sign, error, re.I):
            return ending
    return "crashed"


def ending_from_http_status(status: int) -> Ending | None:
    """None for a status that does not tell the cause."""
    if status in (401, 403):
        return "logged_out"
    if status == 429 or status >= 500:
        return "rate_limited"
    return None
