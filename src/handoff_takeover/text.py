"""Keeping other people's text as text. The hook imports this, so it loads only the standard library at first."""

import re
from collections.abc import Iterator

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

# For `unmarked`. They are compiled when first used, which spares the hook.
_LINE_MARK = r"(?m)^[ \t]*(?:#{1,6} |> ?|[-*+] |```.*)"  # of a heading, a quote, a bullet or a fence
_HEADING_MARK = r"(?<!\S)#{2,6} "  # in words that were made one line, or were given a label
_NO_MARKUP = (
    r"[^ *~`\[\]()]"  # all but the marks that we take off: so `__names__`, <tags> and backslashes stay as typed
    r"|(?<=/)\*\*?|\*\*?(?=/|\.\w)"  # the stars of a glob: src/**/*.py
    r"|(?<!~)~(?!~)"  # ~/bin, or ~5 seconds
)
_MOST_PARSED = 5000  # characters of a line, so that a huge one stays quick


def visible(text: str) -> str:
    """Spell out control characters, so that they cannot drive a terminal or break a file."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text.replace("\r\n", "\n"))


def one_line(text: str, limit: int = 0) -> str:
    line = visible(" ".join(text.split()))
    return line[: limit - 1] + "…" if limit and len(line) > limit else line


def unmarked(text: str, limit: int = 0) -> str:
    """Somebody's Markdown as one line of plain words. Code spans stay, and so do globs and `__names__`."""
    if "\n" in text.strip():
        text = re.sub(_LINE_MARK, "", text)
    line = one_line(text)
    whole = one_line(_without_inline_marks(line[:_MOST_PARSED]) + line[_MOST_PARSED:])
    cut = one_line(whole, limit)
    if cut != whole and cut.count("`") % 2:  # an open span would end at the next one's start
        return cut + "`"
    return cut


def _without_inline_marks(line: str) -> str:
    line = f"x {line}"  # a word in front makes it a paragraph, whatever it begins with
    characters = list(line)
    for start, end, replacement in _find_inline_marks(line):
        characters[start:end] = [replacement] + [""] * (end - start - 1)  # the other offsets still hold
    return "".join(characters).removeprefix("x ")


def _find_inline_marks(line: str) -> Iterator[tuple[int, int, str]]:
    """The start and end of each mark, and what to put in its place."""
    import pyromark

    # The parser gets a copy with dots in place of all that is no markup. That also makes its offsets, which count
    # bytes, fit `line`, and finds the emphasis in "**注意：**內容", which CommonMark does not.
    masked = re.sub(_NO_MARKUP, lambda found: "." * len(found[0]), line)
    for event, span in pyromark.events_with_range(masked, options=pyromark.Options.ENABLE_STRIKETHROUGH):
        start = span["start"]
        end = span["end"]
        match event:
            case {"Start": "Emphasis"} if not re.match(r"\w", line[start - 1]):  # not in 2*3*4, or test_* and old_*
                yield from [(start, start + 1, ""), (end - 1, end, "")]
            case {"Start": "Strong" | "Strikethrough"}:
                yield from [(start, start + 2, ""), (end - 2, end, "")]
            case {"Start": {"Link": _}}:  # "[text](target)" becomes "text (target)"
                bracket = line.rindex("](", start, end)
                yield from [(start, start + 1, ""), (bracket, bracket + 1, " ")]
            case {"Text": _}:
                for mark in re.compile(_HEADING_MARK).finditer(line, start, end):
                    yield mark.start(), mark.end(), ""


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


def command_line(*words: str) -> str:
    """A command to paste into a shell. Unlike `shlex.join`, it leaves Chinese words unquoted."""
    from shlex import quote

    return " ".join(word if re.fullmatch(r"[\w@%+=:,./-][\w@%+=:,./#-]*", word) else quote(word) for word in words)


def takeover_command(verb: str, subject: str, *rest: str) -> str:
    """`takeover VERB SUBJECT ...`, also for a subject that looks like an option."""
    if subject.startswith("-"):
        return command_line("takeover", verb, *rest, "--", subject)
    return command_line("takeover", verb, subject, *rest)


def without_colours(output: str) -> str:
    return re.sub(r"\x1b\[[\d;]*[A-Za-z]", "", output)


def last_words(output: str, limit: int) -> str:
    """The end of a program's output, where its error is, on one line and without its colours."""
    line = one_line(without_colours(output))
    return line if len(line) <= limit else "…" + line[1 - limit :]


def toml_string(text: str) -> str:
    from json import dumps

    return dumps(text, ensure_ascii=False)
