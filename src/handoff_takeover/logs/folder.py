"""The handoffs folder: finding logs, appending to them, and moving them to `done/`."""

import os
import re
import unicodedata
from collections.abc import Callable, Iterable
from pathlib import Path
from threading import RLock
from typing import NamedTuple

from handoff_takeover import files
from handoff_takeover.errors import UsageError, nearest
from handoff_takeover.logs import loading, markdown, reader, source
from handoff_takeover.logs.archive import Archive
from handoff_takeover.logs.model import DONE, LOG, Log, Unreadable
from handoff_takeover.logs.paths import Resolver
from handoff_takeover.phrases import Words, joined, phrase
from handoff_takeover.text import command_line, visible

LONGEST_TOPIC = 240  # bytes; file systems stop at 255, and `done/` may add a suffix
_LEADING_DATE = re.compile(r"^\d{4}-?\d\d-?\d\d[-_ ]+(?=.)")  # of "2026-03-02-invoices"
_NOT_HANDOFFS = ("readme", "index", "template")


class Logs(NamedTuple):
    open: dict[str, Log]
    done: Archive


def topic_name(typed: str) -> str:
    """The name for a new topic, or an error that says why it cannot be one."""
    name = unicodedata.normalize("NFC", typed).strip()
    if not name or name.startswith(".") or set(name) & set("/\\\n\t") or visible(name) != name:
        hint = phrase("use a plain folder name: no slashes, control characters or leading dot")
        raise UsageError(phrase("`{typed}` cannot be a topic", typed=typed), hint)
    if name.casefold() == DONE:
        raise UsageError(
            phrase("`done` cannot be a topic: finished handoffs are kept there"), phrase("choose another name")
        )
    if len(name.encode()) > LONGEST_TOPIC:
        raise UsageError(
            phrase("a topic's name is limited to {longest_topic} bytes", longest_topic=LONGEST_TOPIC),
            phrase("choose a shorter one"),
        )
    return name


def require_valid(log: Log) -> None:
    if log.invalid:
        problem = next(problem for problem in log.problems if problem.level == "error")
        raise UsageError(joined(": ", [f"{log.path}:{problem.line}", problem.message]), problem.hint)


def task_list(paths: Iterable[str]) -> str:
    """Which of the files in a plan's folder lists its work. Empty if that is not clear."""
    documents = [path for path in paths if path.lower().endswith(".md") and "/" not in path]
    for usual in (LOG, "tasks.md"):
        for path in documents:
            if path.lower() == usual:
                return path
    return documents[0] if len(documents) == 1 else ""


class Folder:
    def __init__(self, root: Path, name: str, tracked: Callable[[], list[str]], lock: Path) -> None:
        self.root = root
        self.name = name
        self.path = root / name
        self._lock = lock
        self.resolver = Resolver(tracked, name)
        # Both caches keep a file's stamp beside what was read from it.
        self._cache: dict[str, tuple[str, Log]] = {}  # by path
        self._done_texts: dict[str, tuple[str, str]] = {}  # by folder
        self._done_folders: list[str] = []
        self._archive = Archive({}, self._load_done, self._read_done)
        self._guard = RLock()

    def lock(self) -> files.Lock:
        """Held from reading a log to appending to it, so that two writers cannot take one id."""
        return files.Lock(self._lock)

    def logs(self) -> Logs:
        """A log that has not changed since the last call is the same object."""
        with self._guard:
            names = [name for name in self._list(self.name) if name != DONE]
            found = {log.topic: log for log in self._load(self.name, names) if log}
            done_folders = self._list(f"{self.name}/{DONE}")
            if done_folders != self._done_folders:
                by_topic = {visible(unicodedata.normalize("NFC", name)): name for name in done_folders}
                self._archive = Archive(by_topic, self._load_done, self._read_done)
                self._done_folders = done_folders
            return Logs(found, self._archive)

    def get(self, topic: str) -> Log | None:
        """One open log. The file system may spell its accents either way."""
        if "/" in topic or topic.startswith("."):
            return None
        with self._guard:
            for spelling in dict.fromkeys(unicodedata.normalize(form, topic) for form in ("NFC", "NFD")):
                if log := self._load(self.name, [spelling])[0]:
                    return log
        return None

    def place_of(self, topic: str, name_in_done: str = "") -> str:
        """A topic's folder, counted from the checkout. With a name in `done/`, it is that one."""
        return f"{self.name}/{DONE}/{name_in_done}" if name_in_done else f"{self.name}/{topic}"

    def at(self, place: str) -> Log:
        """The log in that folder, open or done. It is invalid if there is none."""
        with self._guard:
            above, name = os.path.split(place)
            gone = Unreadable(phrase("the folder has no readable {log}", log=LOG), phrase("put a Markdown file there"))
            return self._load(above, [name])[0] or reader.invalid(name, f"{place}/{LOG}", gone)

    def has_log(self, place: str) -> bool:
        """A folder without one is no handoff. It may hold what git has left behind, such as an ignored file."""
        return os.path.lexists(self.root / place / LOG)

    def require(self, topic: str) -> Log:
        if log := self.get(topic.rstrip("/").removeprefix(f"{self.name}/")):
            return log
        logs = self.logs()
        if topic in logs.done:
            raise UsageError(
                phrase("`{topic}` is already in {name}/{done}/", topic=topic, name=self.name, done=DONE),
                phrase("`handoff list` shows the open topics"),
            )
        raise UsageError(
            phrase("there is no topic `{topic}`", topic=topic),
            nearest(topic, logs.open, phrase("`handoff list` shows the topics")),
        )

    def parse(self, topic: str, path: str, text: str) -> Log:
        """A log that is not on disk with this text."""
        return self._resolved(reader.read(topic, path, source.normalise(text)))

    def extended(self, log: Log, entries: list[str]) -> Log:
        """The log as it would be with these entries. Nothing is written."""
        if not entries:
            return log
        added = "\n\n".join(entry.strip("\n") for entry in entries)
        whole = self.parse(log.topic, log.path, f"{log.text}{separator(log.text)}{added}\n")
        whole.modified = log.modified
        return whole

    def append(self, log: Log, entry: str) -> None:
        files.append(self.root / log.path, self.with_entry(log, entry)[1])

    def with_entry(self, log: Log, entry: str) -> tuple[bytes, bytes]:
        """The log's bytes, and those that append `entry` to them. The new ones follow the old ones' line ends."""
        require_valid(log)
        old = (self.root / log.path).read_bytes()
        new = (separator(source.decode(old)) + entry).encode()
        if len(old) + len(new) > source.LARGEST:
            raise UsageError(
                phrase("{path} would grow past the limit of 5 MB", path=log.path),
                phrase("move pasted output into a file beside it"),
            )
        first_line = old.partition(b"\n")[0]
        if first_line.endswith(b"\r"):
            new = new.replace(b"\n", b"\r\n")
        return old, new

    def attachments(self, log: Log) -> list[Path]:
        folder = (self.root / log.path).parent
        found = (path for path in sorted(folder.rglob("*")) if path.is_file() and path != folder / LOG)
        return [path for path in found if path.name != ".DS_Store" and path.resolve().is_relative_to(self.root)]

    def flat_files(self) -> dict[str, str]:
        """Markdown files directly in the folder that are no topic yet: each path, with a name for its topic."""
        found = {}
        for path in sorted(self.path.glob("*.[mM][dD]")):
            name = _LEADING_DATE.sub("", unicodedata.normalize("NFC", path.stem))
            if name.casefold() in _NOT_HANDOFFS or name.startswith((".", "_")) or not path.is_file():
                continue
            if not (self._is_topic(name) or self._is_topic(path.stem)):
                found[f"{self.name}/{path.name}"] = name
        return found

    def _is_topic(self, name: str) -> bool:
        return (self.path / name / LOG).exists() or (self.path / DONE / name / LOG).exists()

    def _list(self, folder: str) -> list[str]:
        try:
            return sorted(name for name in os.listdir(self.root / folder) if name[0] != ".")
        except (FileNotFoundError, NotADirectoryError):
            return []

    def _load_done(self, names: list[str]) -> list[Log | None]:
        with self._guard:
            return self._load(f"{self.name}/{DONE}", names)

    def _read_done(self, name: str) -> str | None:
        """Unparsed. It is empty if the log cannot be read, and None if there is none."""
        path = f"{self.path}/{DONE}/{name}/{LOG}"
        stat = _stat(path)
        if not stat:
            return None
        stamp, text = self._done_texts.get(name, ("", ""))
        if stamp != _stamp(stat):
            text = loading.text(str(self.root), path.removeprefix(f"{self.root}/"))
            self._done_texts[name] = _stamp(stat), text
        return text

    def _load(self, folder: str, names: list[str]) -> list[Log | None]:
        """The log of each name under `folder`, or None where that is no handoff."""
        paths = [f"{folder}/{name}/{LOG}" for name in names]
        stats = {path: stat for path in paths if (stat := _stat(f"{self.root}/{path}"))}
        self._refresh_cache(stats)
        logs: list[Log | None] = []
        for name, path in zip(names, paths, strict=True):
            if path in stats:
                logs.append(self._cache[path][1])
            else:
                logs.append(self._misnamed(folder, name))
        return logs

    def _refresh_cache(self, stats: dict[str, os.stat_result]) -> None:
        changed = [path for path in stats if path not in self._cache or self._cache[path][0] != _stamp(stats[path])]
        for path, log in zip(changed, loading.load(str(self.root), changed), strict=True):
            log.modified = stats[path].st_mtime
            self._cache[path] = _stamp(stats[path]), self._resolved(log)

    def _resolved(self, log: Log) -> Log:
        for todo in log.todos:
            todo.files = self.resolver.resolve(todo.files, log.topic)
            todo.avoid = self.resolver.resolve(todo.avoid, log.topic)
        return log

    def _misnamed(self, folder: str, name: str) -> Log | None:
        """A folder with Markdown and no log is a handoff that would otherwise be passed over in silence."""
        place = f"{self.root}/{folder}/{name}"
        if folder != self.name or not os.path.isdir(place) or name == DONE:
            return None
        others = sorted(other for other in os.listdir(place) if other.lower().endswith(".md"))
        if not others:
            return None
        found = task_list(others)
        error = Unreadable(phrase("the folder has no readable {log}", log=LOG), self._way_to_a_log(name, found))
        log = reader.invalid(visible(name), f"{folder}/{name}/{found or others[0]}", error)
        return self._cache.setdefault(log.path, ("", log))[1]

    def _way_to_a_log(self, topic: str, task_list: str) -> Words:
        if not task_list:
            return phrase("rename the file that lists the work to {log}", log=LOG)
        if task_list.lower() != "tasks.md":
            return phrase("rename {others} to {log}", others=task_list, log=LOG)
        command = command_line("handoff", "new", "--from", self.place_of(topic), topic)
        return phrase("to make it one: {command}", command=command)


def _stamp(stat: os.stat_result) -> str:
    """It changes when the file does."""
    return f"{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}"


def _stat(path: str) -> os.stat_result | None:
    try:
        return os.stat(path)
    except (OSError, ValueError):
        return None


def separator(text: str) -> str:
    """What must follow `text` so that an entry appended to it is read as one."""
    if not text:
        return ""
    _, body = source.split(text)
    line_end = "" if text.endswith("\n") else "\n"
    if closer := markdown.unclosed(markdown.parse(body)):
        return f"{line_end}{closer}\n\n"
    return f"{line_end}\n"
