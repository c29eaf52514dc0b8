"""What a command's runners have said. Each run counts once: by its record, else by its output, else by JUnit XML."""

import os
from pathlib import Path

from handoff_takeover.runners import cargo, go, javascript, junit, node, python, records, untrusted
from handoff_takeover.runners.records import Record
from handoff_takeover.runners.report import Report, total
from handoff_takeover.text import without_colours

_MAX_OUTPUT = 32 * 2**20  # bytes, from the end
_MAX_LINES = 500_000  # from the end
_MAX_LINE = 1000  # characters. This also bounds the time that a pattern can take
_READERS = {
    "pytest": python.read_pytest,
    "unittest": python.read_unittest,
    "jest": javascript.read_jest,
    "vitest": javascript.read_vitest,
    "mocha": javascript.read_mocha,
    "node": node.read_node,
    "go": go.read_go,
    "cargo": cargo.read_cargo,
}


def read(folder: Path, worktree: Path, output: Path, started: float) -> Report | None:
    """`started` is time.time() when the command began. None if no known runner was seen."""
    real_worktree = os.path.realpath(worktree)
    recorded = records.load(folder)
    reports = [record.report(real_worktree) for record in recorded]
    reports += _read_output(output, recorded)
    reports = _with_xml(reports, junit.find(worktree, started))
    if not reports:
        return None
    report = total(reports)
    for path in (real_worktree, str(worktree.absolute())):
        report.passing = [name.replace(f"{path}/", "") for name in report.passing]
        report.others = {name.replace(f"{path}/", ""): outcome for name, outcome in report.others.items()}
    return report


def _read_output(output: Path, recorded: list[Record]) -> list[Report]:
    """The runs that left no record."""
    try:
        inode = output.stat().st_ino
    except OSError:
        return []
    direct = [record for record in recorded if record.wrote_to(inode)]
    # These wrote through a pipe, so any closing lines of their runner may be theirs.
    piped = {record.runner for record in recorded if not record.wrote_to(inode)}
    text = _plain(_unrecorded_output(output, direct))
    return [report for runner, reader in _READERS.items() if runner not in piped for report in reader(text)]


def _unrecorded_output(output: Path, direct: list[Record]) -> bytes:
    """What was printed during a recorded run is that runner's, or its tests', whatever it looks like."""
    offset, data = untrusted.read_end(output, _MAX_OUTPUT)
    parts = []
    position = 0
    for record in direct:
        parts.append(data[position : max(0, record.start[1] - offset)])
        position = max(position, record.end[1] - offset)
    return b"\n".join([*parts, data[position:]])


def _plain(data: bytes) -> str:
    text = without_colours(data.decode("utf-8", "replace")).replace("\x1b(B", "")  # Rust ends a colour with this too
    lines = text.rsplit("\n", _MAX_LINES)[-_MAX_LINES:]
    return "\n" + "\n".join(line[:_MAX_LINE].rstrip() for line in lines)


def _with_xml(reports: list[Report], paths: list[Path]) -> list[Report]:
    """Beside a known runner, XML is most likely of the same run. It can then only supply names."""
    known = total(reports)
    of_jvm = junit.read([path for path in paths if junit.is_of_jvm(path)])
    if known.is_named and not known.is_empty:
        return reports + of_jvm
    of_others = junit.read([path for path in paths if not junit.is_of_jvm(path)])
    xml = total(of_others)
    if not reports or (known.is_empty and not xml.is_empty):
        return reports + of_others + of_jvm
    if xml.passed == known.passed:
        known.passing = xml.passing
        known.others = xml.others
    return [known, *of_jvm]
