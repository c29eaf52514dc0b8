"""Keep the Traditional Chinese catalog in step with the code and the templates, and compile it.

--check    change nothing, and fail on a message that is untranslated or gone, and on a translation with other fields,
           with half-width marks or with an English placeholder
"""

import ast
import io
import re
import sys
from pathlib import Path
from string import Formatter
from typing import get_args

import typer.main
from babel.messages import Catalog, mofile, pofile
from jinja2 import Environment, nodes

from handoff_takeover.cli.help import describe
from handoff_takeover.cli.main import handoff_app, takeover_app
from handoff_takeover.config import Role
from handoff_takeover.core.journal.records import Grade
from handoff_takeover.core.target.health import Color
from handoff_takeover.logs.model import TodoState
from handoff_takeover.phrases import SEPARATORS, WEEKDAYS, counted, spell
from handoff_takeover.views.states import STATES

ROOT = Path(__file__).parent.parent
PO = ROOT / "src/handoff_takeover/locale/zh_TW/LC_MESSAGES/messages.po"
MO = PO.with_suffix(".mo")
# What `phrases.term` is given, besides the values of these types.
TYPES = (Role, Grade, Color, TodoState)
TERMS = """verifying missing queued confirmed no_change error warning none live away accept hold refuse accepted
refused released discarded wrote updated unchanged kept why in brief see then now branch folder port learned needs risk
untouched git identity target agent skills leftovers docs baseline commits merge test worktree host sandbox runner
check show abandoned undone held needs_reading <answer> <reason>"""
# In a translation, these are typed as they stand, and keep their half-width marks.
LITERAL = r"""`[^`]*`|\{[^{}]*\}|\[[^\]]*\]\.*|"[^"]*"|'[^']*'|(?<=\w)[:,](?=[\d{])|(?<=\}):(?=\{)"""
FULL_WIDTH = "，。：；（）、「」？！"
STYLE = {
    "a half-width mark": r"[,;:?!()]|\.(?![\w/])",
    "a space beside a full-width mark": rf"[{FULL_WIDTH}] |\S [{FULL_WIDTH}]",
}
PLACEHOLDER = r"\b(TOPIC|TEXT|NAME|FILE|LINE|ID)\b|<answer>|<reason>"


def both_numbers(noun):
    return counted(1, noun).template, counted(2, noun).template


def in_python(path):
    for call in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(call, ast.Call) and isinstance(call.func, ast.Name):
            if call.func.id in ("tr", "phrase") and isinstance(call.args[0], ast.Constant):
                yield call.args[0].value
            elif call.func.id == "counted" and isinstance(call.args[1], ast.Constant):
                yield from both_numbers(call.args[1].value)


def in_template(path):
    tree = Environment().parse(path.read_text(encoding="utf-8"))
    for call in tree.find_all(nodes.Call):
        if isinstance(call.node, nodes.Name) and call.node.name == "tr":
            yield call.args[0].value
    for use in tree.find_all(nodes.Filter):
        if use.name == "counted":
            yield from both_numbers(use.args[0].value)


def in_help():
    """The phrases of every page of `--help`. Spelling a page's words meets each of them."""
    met = []

    def note(words):
        met.append((words.context or None, words.template))
        return words.template

    for app in handoff_app(), takeover_app():
        program = typer.main.get_command(app)
        for command in program, *program.commands.values():
            page = describe(command, "")
            entries = [words for group in page.groups.values() for entry in group for words in entry]
            for words in page.usage, *page.paragraphs, *page.groups, *entries, *page.examples:
                spell(words, note)
    return met


def wanted():
    """Each message, as its context and its text, with the files that it is in."""
    terms = [*(word for kind in TYPES for word in get_args(kind)), *TERMS.split(), *STATES, *WEEKDAYS, "changed since"]
    found = {("term", word): [] for word in terms}
    found |= {(None, separator): [] for separator in SEPARATORS}
    found |= {message: [] for message in in_help()}
    for pattern, messages in (("src/**/*.py", in_python), ("templates/**/*.j2", in_template)):
        for path in sorted(ROOT.glob(pattern)):
            for text in dict.fromkeys(messages(path)):
                found.setdefault((None, text), []).append((str(path.relative_to(ROOT)), None))
    return found


def fields(text):
    return {(name, spec, conversion) for _, name, spec, conversion in Formatter().parse(text) if name}


def faults_of(text, said):
    if not said:
        yield "no translation"
        return
    if fields(said) != fields(text):
        yield "other fields"
    if re.search(PLACEHOLDER, said):
        yield "an English placeholder"
    prose = re.sub(LITERAL, "x", said)
    for fault, pattern in STYLE.items():
        if re.search(pattern, prose):
            yield fault
    if re.match(" [A-Z`]", text) and said.startswith(" "):  # it is a sentence that follows another
        yield "a space that would follow 。"


def pairs(catalog):
    return {(message.id, message.string) for message in catalog if message.id}


def main():
    old = pofile.read_po(io.BytesIO(PO.read_bytes()))
    new = Catalog("zh_TW", header_comment="# Run `make translations` after you change a message.", fuzzy=False)
    new.mime_headers = old.mime_headers
    faults = []
    for (context, text), places in wanted().items():
        said = known.string if (known := old.get(text, context)) else ""
        new.add(text, said, places, context=context).flags.clear()
        faults += [f"{fault}: {text!r}" for fault in faults_of(text, said)]
    if "--check" not in sys.argv:
        with PO.open("wb") as source, MO.open("wb") as compiled:
            pofile.write_po(source, new, width=0)
            mofile.write_mo(compiled, new)
    elif not pairs(new) == pairs(old) == pairs(mofile.read_mo(io.BytesIO(MO.read_bytes()))):
        faults.append("the catalog is stale: run `make translations`")
    return "\n".join(faults) or 0


if __name__ == "__main__":
    sys.exit(main())
