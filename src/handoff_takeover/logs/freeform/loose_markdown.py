"""Rewriting what people type for a heading or a bullet into what CommonMark accepts. Line numbers do not change."""

import re

LABEL_MARK = "\x1f"  # begins the title of a heading that was typed as a mere label

_LOOSE_LINE = re.compile(
    r"""\n(?:  # a literal is found much faster than the start of a line
        # "**Next steps**" or "Next steps:", unless it is underlined and so a heading already
        (?P<label>\*\*[^*\n]{1,120}\*\*[:：]?|[^\W\d_][^\n|`]{0,40}[:：])[ \t]*$(?!\n[=-]+[ \t]*$)
        # "<todos>" or "</todos>"
      | <(?P<tag>/?[a-zA-Z][\w-]*)>[ \t]*$
        # "<summary>Next steps</summary>"
      | (?:<details[^>\n]*>)?<summary>(?P<summary>[^\n]*)</summary>[ \t]*$
        # "• item", "-[ ] item", a bullet before a wide space, or "1、item"
      | (?P<indent>[ \t]*)(?:[•・●][ \t]*|[-*+](?=\[[ xX]\])|[-*+][\u3000\xa0]|(?P<number>\d{1,3})(?:[、）]|\uff0e)[ ]?)
        # "##待辦", with no space
      | (?P<hashes>\#{2,6})(?=[\u3000-\u9fff])
    )""",
    re.M | re.X,
)
_LAYOUT_TAGS = ("details", "div", "p", "br", "hr", "center")
_VERBATIM_TAGS = ("pre", "script", "style", "textarea")


def tidy(text: str) -> str:
    return _LOOSE_LINE.sub(lambda found: f"\n{_rewrite(found)}", f"\n{text}")[1:]


def _rewrite(found: re.Match[str]) -> str:
    label = found["label"] or found["summary"]
    if label and "-->" in label:  # the line closes a comment
        return found[0].removeprefix("\n")
    if label:
        return f"###### {LABEL_MARK}{label}"
    if found["tag"]:
        return _rewrite_tag(found["tag"], typed=found[0].removeprefix("\n"))
    if found["hashes"]:
        return f"{found['hashes']} "
    if found["number"]:
        return f"{found['indent']}{found['number']}. "
    if found["indent"] is not None:
        return f"{found['indent']}- "
    return ""  # an empty <summary>


def _rewrite_tag(tag: str, typed: str) -> str:
    """A made-up tag such as <todos> becomes a heading. One for layout goes, or it would hide the Markdown below it."""
    name = tag.lstrip("/").lower()
    if name in _VERBATIM_TAGS:
        return typed
    if name in _LAYOUT_TAGS:
        return ""
    if tag.startswith("/"):
        return "#"  # an empty heading ends the section
    return f"# {tag}"
