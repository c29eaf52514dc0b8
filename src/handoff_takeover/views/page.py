"""Lines of styled text that wrap under their own start, and line up with Chinese text."""

import re
from collections.abc import Sequence

from rich.cells import cell_len, chop_cells, set_cell_size
from rich.console import Console
from rich.text import Text

from handoff_takeover.language import tr, translate
from handoff_takeover.notice import Notice
from handoff_takeover.phrases import Words
from handoff_takeover.planning.questions import Ask
from handoff_takeover.text import one_line, unmarked, visible
from handoff_takeover.views.words import counted, listed

Part = Words | tuple[Words, str]  # words, with a style or without
# Chinese has no spaces, so a line may end after any of its characters; but a run as short as a name stays whole.
_WORD = (
    r"(?<!\S)\S{1,14}(?: +|$)|[\u2e80-\ud7ff\uf900-\uffef][，。、：；！？）」]* *|[^\s\u2e80-\ud7ff\uf900-\uffef]+ *| +"
)


def styled(*parts: Part) -> Text:
    text = Text()
    for part in parts:
        words, style = part if isinstance(part, tuple) else (part, "")
        text.append(visible(translate(words)).replace("\n", " ").replace("\t", " "), style)
    return text


def fit(words: str, width: int) -> str:
    """Exactly `width` cells."""
    words = one_line(words)
    return set_cell_size(words, width) if cell_len(words) <= width else set_cell_size(words, width - 1) + "…"


def widest(names: Sequence[str], least: int, most: int) -> int:
    return max(least, min(most, max((cell_len(one_line(name)) for name in names), default=0)))


def duration(seconds: float) -> str:
    whole = int(seconds)
    if whole < 3600:
        return f"{whole}s" if whole < 60 else f"{whole // 60}m{whole % 60:02}s"
    return f"{whole // 3600}h{whole % 3600 // 60:02}m" if whole < 360000 else f"{whole // 86400}d"


class Page:
    def __init__(self, console: Console | None = None) -> None:
        self.console = console or Console()
        self.width = self.console.width
        self.lines: list[Text] = []

    def line(self, *parts: Part) -> None:
        """Never wrapped, so that a command or a path can be copied."""
        self.lines.append(styled(*parts))

    def heading(self, title: str, style: str = "bold", aside: str = "") -> None:
        if self.lines:
            self.line()
        self.line((title, style), (f"  {aside}" if aside else "", "dim"))

    def hang(self, lead: Part, *parts: Part) -> None:
        """`parts` after `lead`, wrapped to start under each other."""
        first, text = styled(lead), styled(*parts)
        room, used, cuts = max(20, self.width - first.cell_len), 0, []
        # A command stays on one line, so that it can be copied, if it is sure to fit one.
        command = rf"`(?:[ -_a-~]{{1,{room - 4}}}|[^`]{{1,{room // 2 - 2}}})`[,.:;，。、：；]? *|"
        for word in re.finditer(command + _WORD, text.plain):
            at = word.start()
            whole = "/" in word[0] and not self.console.is_terminal  # a path in a file or a pipe must stay one word
            for piece in [word[0]] if whole or cell_len(word[0].rstrip()) <= room else chop_cells(word[0], room):
                if used and used + cell_len(piece.rstrip()) > room:
                    cuts.append(at)
                    used = 0
                used, at = used + cell_len(piece), at + len(piece)
        for number, piece_of_text in enumerate(text.divide(cuts)):
            piece_of_text.rstrip()
            self.lines.append((Text(" " * first.cell_len) if number else first) + piece_of_text)

    def question(self, ask: Ask, *, brief: bool = False) -> None:
        mark = ("  ≠ ", "bold magenta") if ask.kind == "contradiction" else ("  ? ", "bold yellow")
        self.hang(mark, (ask.id, "bold"), "  ", unmarked(translate(ask.text), 300 if brief else 2000))
        for source in ask.sources[:6] if ask.kind == "contradiction" and not brief else ():
            self.hang("    ", (f"{source.path}:{source.line}", "dim"))
            self.hang(("    │ ", "dim"), unmarked(source.quote, 400))
        if ask.leaning and not brief:
            grade = f" {ask.grade}" if ask.grade not in ask.leaning else ""
            self.hang("    ", (tr("leaning: "), "dim"), unmarked(ask.leaning, 400) + grade)
        if not brief:
            after = (
                tr(", and {todos} after", todos=counted(ask.waiting - len(ask.blocks), "todo"))
                if ask.waiting > len(ask.blocks)
                else ""
            )
            facts = [
                tr("blocks {blocks}{after}", blocks=listed(ask.blocks) or tr("no todo"), after=after),
                ask.decider and tr("decider: {decider}", decider=ask.decider),
            ]
            self.hang("    ", (" · ".join(filter(None, facts)), "dim"))
        self.line("    ", (ask.command, "cyan"))

    def problem(self, problem: Notice) -> None:
        mark = ("  ✗ ", "bold red") if problem.level == "error" else ("  ! ", "yellow")
        place = f"{problem.path}:{problem.line}" if problem.path else problem.topic
        self.hang(mark, (f"{place}: " if place else "", "bold"), problem.message)
        if problem.hint:
            self.hang("    ", (problem.hint, "cyan"))

    def text(self) -> Text:
        return Text("\n").join(self.lines)

    def print(self) -> None:
        if self.console.color_system and not self.console.no_color:
            self.console.print(self.text(), soft_wrap=True)
        else:  # laying out thousands of lines only to drop their styles is slow
            print(*(line.plain.rstrip() for line in self.lines), sep="\n", file=self.console.file)
