"""Write docs/reference.md from the commands and the config types.

--check    only say whether it is stale
--picture  also photograph the live screen into docs/screen.svg, during a real run of the demo
"""

import html
import json
import re
import sys
import tempfile
from pathlib import Path

import msgspec
import typer.main
from rich.cells import cell_len
from rich.console import Console

from handoff_takeover import config
from handoff_takeover.cli.main import handoff_app, takeover_app
from handoff_takeover.commands import new
from handoff_takeover.commands.run import take_over
from handoff_takeover.core.takeover import Options
from handoff_takeover.onboarding import demo
from handoff_takeover.report import status
from handoff_takeover.views import screen

DOCS = Path(__file__).parent
HEAD = """# Reference

Written by `make docs` from the code. Every command also takes `--json`: see [Scripting](scripting.md).
"""
UNDECIDED = """# Refunds
### Todos
- [ ] T1 Refund an order
### Open questions
- Q1 Is shipping refunded too?
"""


def cell(text):
    return " ".join(text.split()).replace("|", "\\|")


def commands(program, app):
    yield f"\n## `{program}`"
    for name, command in typer.main.get_command(app).commands.items():
        arguments = [p for p in command.params if p.param_type_name == "argument"]
        options = [p for p in command.params if p not in arguments and p.name != "as_json"]
        usage = " ".join([program, name, *(argument.metavar for argument in arguments)])
        yield f"\n### `{usage}`\n\n" + re.sub(r"Example: (.*)", r"Example: `\1`", command.help.strip())
        if options:
            yield "\n| option | |\n|---|---|"
        for option in options:
            value = "" if option.is_flag else option.metavar or "|".join(getattr(option.type, "choices", ["TEXT"]))
            yield f"| `{cell(', '.join(option.opts) + ' ' + value)}` | {cell(option.help)} |"


def settings():
    yield f"\n## `{config.FILE}`\n\nOptional, at the repository's root. An unknown key is an error."
    yield "\n| key | default | |\n|---|---|---|"
    for key, field in config.keys().items():
        for meta in getattr(field.type, "__metadata__", ()):
            has_default = field.default not in (msgspec.NODEFAULT, None, "", ())
            yield f"| `{key}` | {f'`{json.dumps(field.default)}`' if has_default else ''} | {cell(meta.description)} |"


def widened(found):
    """rich gives a run of text the width of its characters, but a Chinese one takes two cells."""
    text = html.unescape(found[3])
    return f'textLength="{float(found[1]) * cell_len(text) / len(text):g}"{found[2]}{found[3]}'


def picture():
    """The first frame in which a lane has been caught failing together with another, and is building again."""
    frames = []
    with tempfile.TemporaryDirectory() as folder, open(f"{folder}/out", "w") as sink:
        ws = demo.create(Path(folder, "shop"))
        new.write(ws, "refunds", UNDECIDED.encode(), [], "<discuss>refunds", "en")
        console = Console(file=sink, width=92, height=40, record=True, force_terminal=True, color_system="truecolor")

        def capture():
            now = status.gather(ws)
            if not frames and any("together" in str(lane.reason) and lane.attempt > 1 for lane in now.lanes):
                frames.append(screen.render(now, ws.state, console, live=True))

        take_over(ws, Options(with_agents=True, yes=True), lambda commands: False, capture)
        frames[0].print()
    svg = console.export_svg(title="takeover run", unique_id="screen")
    svg = re.sub(r'textLength="([\d.]+)"([^>]*>)([^<]+)', widened, svg)
    (DOCS / "screen.svg").write_text(re.sub(r"@font-face \{.*?\}|<!--.*?-->", "", svg, flags=re.S), encoding="utf-8")


def main():
    parts = [HEAD.rstrip(), *commands("handoff", handoff_app()), *commands("takeover", takeover_app()), *settings()]
    text, path = "\n".join(parts) + "\n", DOCS / "reference.md"
    if "--check" in sys.argv:
        return 0 if path.read_text(encoding="utf-8") == text else "docs/reference.md is stale: run `make docs`"
    path.write_text(text, encoding="utf-8")
    return picture() if "--picture" in sys.argv else 0


if __name__ == "__main__":
    sys.exit(main())
