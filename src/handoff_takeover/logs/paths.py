"""The files that a piece of text names."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property
from urllib.parse import unquote

# `a`, or ``a`b``. Group 1 is the backticks, and group 2 what is between them.
CODE_SPAN = re.compile(r"(?<!`)(`+)(?!`)(.{1,4000}?)(?<!`)\1(?!`)", re.S)
SOURCE = re.compile(
    r"\.(py|[cm]?[jt]sx?|go|rs|java|kt|scala|rb|php|c|cc|cpp|h|cs|swift|exs?|dart|lua|vue|svelte|sh|pl)$"
)
_ONLY_SPANS = re.compile("(?:`[^`]+`(?:[,，、 ]+|$))+")  # `a.py`, `b.py`
_LINK = re.compile(r"\[[^\]\n]{0,200}\]\(<?([^)\s>]{1,500})>?\)")  # [text](target)
_URL = re.compile(r"\b[a-z]{2,10}://\S+")
_WORD = re.compile(r"(?<![\w./\\*@-])[\w.*@-]{1,200}(?:[/\\][\w.*@\[\]-]{0,200}){0,30}", re.A)  # word, or src/*.py
_POSITION = re.compile(r"(?::L?\d+(?:[-:–,]\d+)*|#L\d+(?:-L?\d+)?|::.*)$")  # ":12-20", "#L12" or "::test_name"
_REMARK = re.compile(r"\s\([^()]*\)|（[^（）]*）")  # the " (new)" of "a.py (new)"
_SEPARATOR = re.compile(r"[,，、;；\n]")
_SIGN_OF_CODE = re.compile(r"""[\s"'=<>|:;]|\(\)""")  # of a command or an expression, which is no path
_EXTENSIONS = frozenset(
    """astro bash bat c cc cfg cjs conf cpp cs css csv dart env erb ex exs go gradle graphql h hpp hs html ini ipynb j2
    java js json jsonl jsx kt kts less lock lua m md mdx mjs mod php plist png po prisma proto ps1 py pyi r rb rs rst
    sass scala scss sh sql svelte svg swift tf toml ts tsx txt vue xml yaml yml zig""".split()  # noqa: SIM905
)
_NAMES = frozenset({"Makefile", "Dockerfile", "Gemfile", "README", "CHANGELOG", "LICENSE", ".gitignore", ".env"})
_PRODUCTS = frozenset({"node.js", "next.js", "vue.js", "nuxt.js", "three.js", "d3.js", "chart.js", "express.js"})


def spans(text: str) -> list[str]:
    return [found[2].strip() for found in CODE_SPAN.finditer(text)] if "`" in text else []


def in_field(value: str) -> list[str]:
    """The paths in a `files:` or `avoid:` field.

    "docs, src" gives both words. "`a.py`, and perhaps b/c.py" gives `a.py` and `b/c.py`.
    """
    if _ONLY_SPANS.fullmatch(value):  # the usual form, which needs no Markdown parser
        between_backticks = value.split("`")[1::2]
        return _cleaned(between_backticks)
    marked = spans(value) + _linked(value)
    rest = _LINK.sub(" ", CODE_SPAN.sub(" ", value))
    bare = []
    for part in _SEPARATOR.split(_REMARK.sub(" ", rest)):
        words = [word for word in part.split() if word != "-"]  # a dash is a bullet, or leads to a remark
        # In "docs, src" each word is a name. Beside names in backticks or links, such a word is only prose.
        if not marked and _is_lone_name(words):
            bare += words
        else:
            bare += [word for word in words if _is_path_in_prose(clean(word))]
    return _cleaned(marked + bare)


def _is_lone_name(words: list[str]) -> bool:
    """In `files: docs`, the word is a path though it does not look like one."""
    return len(words) == 1 and words[0].isascii() and not words[0].isdigit()


def mentioned(text: str) -> list[str]:
    """The paths in running text: in backticks, in links, or bare."""
    in_spans = [span for span in spans(text) if _is_path_in_span(clean(span))]
    rest = CODE_SPAN.sub(" ", text)
    in_links = _linked(rest)
    rest = _URL.sub(" ", _LINK.sub(" ", rest))
    return _cleaned([*in_spans, *in_links, *_bare_paths(rest)])


def _linked(text: str) -> list[str]:
    """The files that Markdown links point to, without their anchors. A link to the web names none."""
    return [unquote(link).partition("#")[0] for link in _LINK.findall(text) if "://" not in link]


def _bare_paths(text: str) -> Iterator[str]:
    for word in _WORD.findall(text):
        if not _has_path_mark(word):
            continue
        name = word.strip("*") if word.startswith("**") else word  # bold, and no glob
        if _is_path_in_prose(clean(name)):
            yield name


def _has_path_mark(word: str) -> bool:
    return word in _NAMES or not set(word).isdisjoint("./\\")


def clean(name: str) -> str:
    """A path as git spells it: without a line number, a leading "./" or the sentence's full stop."""
    name = name.strip().replace("\\", "/").rstrip(".,。:").removeprefix("@")
    name = _POSITION.sub("", name)
    if "./" not in name and "//" not in name:
        return name
    return posixpath.normpath(name) + ("/" if name.endswith("/") else "")


def _cleaned(names: list[str]) -> list[str]:
    return [name for name in dict.fromkeys(map(clean, names)) if name]


def _is_path_in_prose(name: str) -> bool:
    """Stricter than in a code span, since "and/or" and "e.g" are no paths."""
    if _cannot_be_path(name):
        return False
    if _is_file_name(name):
        return "/" in name or name[-2:-1] != "."  # a one-letter extension needs a folder
    return _has_folder(name) and name.endswith(("/", "*"))


def _is_path_in_span(name: str) -> bool:
    if _cannot_be_path(name):
        return False
    if _is_file_name(name):
        return True
    return _has_folder(name) and (name.endswith(("/", "*")) or name.lower() == name)


def _cannot_be_path(name: str) -> bool:
    """In the repository, that is: an absolute path, an option, a variable, a product's name, or code."""
    return name.startswith(("/", "~", "-", "$")) or name.lower() in _PRODUCTS or bool(_SIGN_OF_CODE.search(name))


def _is_file_name(name: str) -> bool:
    base = name.rpartition("/")[2]
    stem, _, extension = base.rpartition(".")
    return base in _NAMES or (bool(stem) and extension.lower() in _EXTENSIONS)


def _has_folder(name: str) -> bool:
    return "/" in name and not name[0].isdigit()  # "1.5MB/s" has none


class Resolver:
    """Turns a base name, or the tail of a path, into the one tracked file that it can mean."""

    def __init__(self, tracked: Callable[[], list[str]], handoffs: str) -> None:
        self._tracked = tracked
        self._handoffs = handoffs

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self._tracked():
            if path.startswith(f"{self._handoffs}/"):
                continue
            base = path.rpartition("/")[2]
            found[base].append(path)
            stem = base.partition(".")[0]
            if stem in _NAMES and stem != base and base == path:  # "README" means the README.md at the top
                found[stem].append(path)
        return found

    def resolve(self, names: list[str], topic: str) -> list[str]:
        return list(dict.fromkeys(self._resolve_one(name, names, topic) for name in names))

    def candidates(self, name: str) -> list[str]:
        known = self._by_name.get(name.rpartition("/")[2], [])
        if name in known:
            return [name]
        return [path for path in known if path.endswith(f"/{name}") or name in _NAMES]

    def _resolve_one(self, name: str, others: list[str], topic: str) -> str:
        if name.startswith("../"):  # a link, which counts from the log
            return posixpath.normpath(f"{self._handoffs}/{topic}/{name}")
        found = self.candidates(name)
        if len(found) > 1:  # prefer one that lies beside the other files of the todo
            folders = {posixpath.dirname(other) for other in others}
            found = [path for path in found if posixpath.dirname(path) in folders]
        return found[0] if len(found) == 1 else name
