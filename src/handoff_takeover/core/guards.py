"""The settings that decide how work is judged and where it goes, and what it means to weaken them."""

from collections.abc import Iterator

from msgspec import Struct

from handoff_takeover.config import PERSON, Config
from handoff_takeover.text import toml_string

_PROOF_FROM_THE_WEAKEST = ("off", "report", "require")


class Guards(Struct, frozen=True):
    """This is stored with the user's consent. The defaults are those of an empty config."""

    has_test: bool | None = None  # None if `test` is not set, so that the person reviews each change of code
    has_e2e: bool = False
    proof: str = "require"
    is_reviewed_by_the_person: bool = False
    how: str = ""  # empty before the first consent
    remote: str = ""


def of_config(config: Config) -> Guards:
    checks = config.checks
    return Guards(
        has_test=None if checks.test is None else bool(checks.test),
        has_e2e=bool(checks.e2e),
        proof=checks.proof,
        is_reviewed_by_the_person=config.run.reviewer == PERSON,
        how=config.land.how,
        remote=config.remote,
    )


def weakenings(before: Guards, now: Guards) -> Iterator[str]:
    """Each as the setting that it is now."""
    if before.has_test and now.has_test is None:
        yield "checks.test unset"
    if before.has_test is not False and now.has_test is False:
        yield 'checks.test = ""'
    if before.has_e2e and not now.has_e2e:
        yield "checks.e2e unset"
    if _PROOF_FROM_THE_WEAKEST.index(now.proof) < _PROOF_FROM_THE_WEAKEST.index(before.proof):
        yield f"checks.proof = {toml_string(now.proof)}"
    if before.is_reviewed_by_the_person and not now.is_reviewed_by_the_person:
        yield f"run.reviewer != {toml_string(PERSON)}"
    has_changed = before.how not in ("", now.how)
    if has_changed or (now.remote and not before.remote):
        yield f"land.how = {toml_string(now.how)}"
    elif now.remote != before.remote:
        yield f"land.remote = {toml_string(now.remote)}"
