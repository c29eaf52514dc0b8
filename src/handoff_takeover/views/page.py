"""Lines of styled text that wrap under their own start, and line up with Chinese text."""

import re
from collections.abc import Iterable, Iterator, Sequence

from rich.cells import cell_len, chop_cells, set_cell_size
from rich.console import Console
from rich.text import Text

from handoff_takeover.language import translate
from handoff_takeover.phrases import Words
from handoff_takeover.text import one_line, visible

Part = Words | tuple[Words, str]  # words, with a style or without
_CHINESE = r"\u2e80-\ud7ff\uf900-\uffef"
# The pieces of a text after which a line may end. Each takes the spaces after it along.
_WORDS = (
    r"(?<!\S)\S{1,14}(?: +|$)"  # a run as short as a name stays whole, also in Chinese
    rf"|[{_CHINESE}][，。、：；！？）」]* *"  # Chinese has no spaces, so any character may end a line
    rf"|[^\s{_CHINESE}]+ *"
    r"| +"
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
    if cell_len(words) > width:
        return set_cell_size(words, width - 1) + "…"
    return set_cell_size(words, width)


def widest(names: Sequence[str], least: int, most: int) -> int:
    longest = max((cell_len(one_line(name)) for name in names), default=0)
    return max(least, min(most, longest))


def duration(seconds: float) -> str:
    minutes, seconds = divmod(int(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    if hours >= 100:
        return f"{hours // 24}d"
    if hours:
        return f"{hours}h{minutes:02}m"
    if minutes:
        return f"{minutes}m{seconds:02}s"
    return f"{seconds}s"


class Page:
    def __init__(self, console: Console | None = None) -> None:
        self.console = console or Console()
        self.width = self.console.width
        self.lines: list[Text] = []

    def line(self, *parts: Part) -> None:
        """Never wrapped, so that a command or a path can be copied."""
        self.lines.append(styled(*parts))

    def gap(self) -> None:
        """An empty line, unless the page is still empty."""
        if self.lines:
            self.line()

    def heading(self, title: str, style: str = "bold", aside: str = "") -> None:
        self.gap()
        self.line((title, style), (f"  {aside}" if aside else "", "dim"))

    def hang(self, lead: Part, *parts: Part) -> None:
        """`parts` after `lead`, wrapped to start under each other."""
        margin = styled(lead)
        text = styled(*parts)
        room = max(20, self.width - margin.cell_len)
        for line in text.divide(_line_starts(self._pieces(text.plain, room), room)):
            line.rstrip()
            self.lines.append(margin + line)
            margin = Text(" " * margin.cell_len)

    def _pieces(self, text: str, room: int) -> Iterator[tuple[int, str]]:
        """The pieces of `text` that no line may end inside, each with its offset."""
        # A command stays on one line, so that it can be copied, if it is sure to fit one.
        command = rf"`(?:[ -_a-~]{{1,{room - 4}}}|[^`]{{1,{room // 2 - 2}}})`[,.:;，。、：；]? *"
        for word in re.finditer(f"{command}|{_WORDS}", text):
            offset = word.start()
            for piece in self._chop(word[0], room):
                yield offset, piece
                offset += len(piece)

    def _chop(self, word: str, room: int) -> list[str]:
        """A word that is too long for a line is cut up, but a path in a file or a pipe must stay one word."""
        is_piped_path = "/" in word and not self.console.is_terminal
        if is_piped_path or cell_len(word.rstrip()) <= room:
            return [word]
        return chop_cells(word, room)

    def text(self) -> Text:
        return Text("\n").join(self.lines)

    def print(self) -> None:
        if self.console.color_system and not self.console.no_color:
            self.console.print(self.text(), soft_wrap=True)
        else:  # laying out thousands of lines only to drop their styles is slow
            print(*(line.plain.rstrip() for line in self.lines), sep="\n", file=self.console.file)


def _line_starts(pieces: Iterable[tuple[int, str]], room: int) -> list[int]:
    """The offsets at which the second and later lines start."""
    starts = []
    used = 0
    for offset, piece in pieces:
        if used and used + cell_len(piece.rstrip()) > room:
            starts.append(offset)
            used = 0
        used += cell_len(piece)
    return starts
