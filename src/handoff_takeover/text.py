"""Keeping other people's text as text. Standard library only."""

import re
import time

from handoff_takeover.language import is_translating, tr

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def visible(text: str) -> str:
    """Spell out control characters, so that they cannot drive a terminal or break a file."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text.replace("\r\n", "\n"))


def one_line(text: str, limit: int = 0) -> str:
    line = visible(" ".join(text.split()))
    return line[: limit - 1] + "…" if limit and len(line) > limit else line


def unmarked(text: str, limit: int = 0) -> str:
    """Somebody's Markdown as one line of plain words. Code spans stay, and so do globs and `__names__`."""
    text = re.sub(r"(?m)^[ \t]*(?:#{1,6} |> ?|[-*+] |```.*)", "", text) if "\n" in text.strip() else text
    marks = r"(`+).+?\1|(?<![/*])(\*{2,3}|~~|(?<!\w)\*)(?![\s/*.])(.+?)(?<![\s/*])\2|\[([^\][]+)\]\(([^\s)]+)\)"
    marks += r"|(?<!\S)#{2,6} "  # a heading, in words that were made one line or were given a label

    def words(found: re.Match[str]) -> str:
        if found[4]:
            return f"{unmarked(found[4])} ({found[5]})"
        return found[0] if found[1] else unmarked(found[3] or "")

    line = one_line(text)  # only its start is searched, since the search is slow on a long line of stray marks
    whole = one_line(re.sub(marks, words, line[:5000]) + line[5000:])
    cut = one_line(whole, limit)
    return cut + "`" * (cut != whole and cut.count("`") % 2)  # an open span would end at the next one's start


def fenced(text: str) -> str:
    """A Markdown code block that nothing in `text` can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{visible(text)}\n{fence}"


def code(text: str) -> str:
    """A Markdown code span that nothing in `text` can close."""
    ticks = "`" * max([1, *(len(run) + 1 for run in re.findall("`+", text))])
    pad = " " if "`" in text else ""
    return ticks + pad + visible(text).replace("\n", " ") + pad + ticks


def slug(name: str) -> str:
    """Fit for a branch and a folder, and still readable in any script."""
    return re.sub(r"[\W_]+", "-", name).encode()[:60].decode(errors="ignore").strip("-") or "topic"


def digest(*parts: str) -> str:
    from hashlib import sha256

    return sha256("\0".join(parts).encode(errors="surrogatepass")).hexdigest()[:24]


def listed(names: "list[str] | tuple[str, ...]", most: int = 5) -> str:
    rest = tr(" and {number} more", number=len(names) - most) if len(names) > most else ""
    return tr(", ").join(names[:most]) + rest


def counted(number: int, noun: str) -> str:
    if is_translating():
        return tr(f"{{number}} {noun}s", number=number)
    return f"{number} {noun}" + ("" if number == 1 else "s")


def command_line(*words: str) -> str:
    """A command to paste into a shell. Unlike `shlex.join`, it leaves Chinese words unquoted."""
    from shlex import quote

    return " ".join(word if re.fullmatch(r"[\w@%+=:,./-][\w@%+=:,./#-]*", word) else quote(word) for word in words)


def takeover_command(verb: str, subject: str, *rest: str) -> str:
    """`takeover VERB SUBJECT ...`, also for a subject that looks like an option."""
    if subject.startswith("-"):
        return command_line("takeover", verb, *rest, "--", subject)
    return command_line("takeover", verb, subject, *rest)


def last_words(output: str, limit: int) -> str:
    """The end of a program's output, where its error is, on one line and without its colours."""
    line = one_line(re.sub(r"\x1b\[[\d;]*[A-Za-z]", "", output))
    return line if len(line) <= limit else "…" + line[1 - limit :]


def toml_string(text: str) -> str:
    from json import dumps

    return dumps(text, ensure_ascii=False)


def clock_time(at: float) -> str:
    """With the day, unless that is today."""
    then = time.localtime(at)
    return time.strftime("%H:%M" if then[:3] == time.localtime()[:3] else tr("%a %H:%M"), then)
