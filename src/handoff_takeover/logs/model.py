"""What a log says, once all its entries are taken together."""

from typing import Literal

from msgspec import Struct, field

from handoff_takeover.notice import Notice
from handoff_takeover.phrases import Words, phrase
from handoff_takeover.text import digest

FORMAT = 1
LOG = "log.md"
DONE = "done"
PERSON = "person"
TOLD = "told"  # the kind of entry that `takeover tell` writes
REVERTING = "reverting"  # the kind of entry with which `takeover undo` asks for a builder
CONFIRMED = "confirmed"  # the grade of a todo that a person has finished

TodoState = Literal["open", "done", "dropped"]


class Todo(Struct, kw_only=True):
    id: str
    text: str
    line: int = 0
    state: TodoState = "open"
    files: list[str] = []
    avoid: list[str] = []
    accept: str = ""
    checks: list[str] = []
    shows: list[str] = []  # the commands that show it to a person
    source: str = ""  # the item as written, with all that is under it
    step_lines: list[int] = []  # the lines under it, where its writer gave it
    owner: str = ""  # PERSON for one that no builder gets
    is_confirmed: bool = False  # a person has said that it is done
    is_undo: bool = False  # it is to take back what the topic has landed
    why: str = ""  # the reason for dropping it
    scouted: bool = False  # a scout has written it, or written it anew
    recorded: bool = False  # its state comes from one of our entries
    fingerprint: str = ""  # changes when what is asked for does

    @property
    def commands(self) -> list[str]:
        """All that we would run for it."""
        return [*self.checks, *self.shows]


class Decision(Struct, kw_only=True):
    id: str
    text: str
    line: int = 0
    approved: bool = True
    withdrawn: bool = False
    is_told: bool = False  # by the person, with `takeover tell`
    answer: str = ""  # what the person has said of it while it was pending, unless that was a plain yes
    is_answered: bool = False  # with `takeover answer`
    overruled: list[str] = []  # the parts of it that are withdrawn, though the rest stands
    grade: str = ""
    reason: str = ""  # if it is in a field, and not in the text
    source: str = ""


class Question(Struct, kw_only=True):
    id: str
    text: str
    line: int = 0
    blocks: list[str] | None = None  # None blocks the whole topic
    leaning: str = ""
    grade: str = ""
    decider: str = ""
    answer: str = ""
    quote: str = ""
    contradiction: str = ""  # the id that it has in each log involved
    between: list[str] = []  # the topics that contradict each other
    scouted: bool = False  # a scout has raised it
    is_from_builder: bool = False  # it stands for a todo that a builder reported as blocked
    source: str = ""


class Doubt(Struct, frozen=True):
    """A part of the log that is not accounted for."""

    line: int
    reason: Words
    remedy: Words = phrase("correct the log")


class Dependency(Struct, frozen=True):
    topic: str
    line: int
    scouted: bool = False


class Log(Struct, kw_only=True):
    topic: str
    path: str  # from the repository's root
    text: str = ""
    title: str = ""
    draft: bool = False
    needs_final_review: bool = False  # by the person, after the usual one
    dependencies: list[Dependency] = []
    todos: list[Todo] = []
    decisions: list[Decision] = []
    questions: list[Question] = []
    subject: str = ""  # for the commit of its work
    branch: str = ""
    commit: str = ""  # where the repository stood at the latest handoff
    conversation: str = ""
    detached: str = ""  # the commit of the conversation's own worktree, if that was on no branch
    worktree: str = ""  # git's name for that worktree
    doubts: list[Doubt] = []  # with any, the items are only a draft
    boxes: list[tuple[int, str]] = []  # the open boxes that people have written, each with its line
    loose_boxes: list[tuple[int, str]] = []  # those that are part of no todo, and that no scout has accounted for
    written: int = 0  # how many of its entries are not ours
    problems: list[Notice] = []
    hints: list[int] = []  # the lines of template hints that nobody filled in
    unfinished: bool = False  # the latest handoff still has such hints
    digest: str = ""  # of the entries that are not ours
    read: bool = False  # it holds a scout's reading of exactly these entries
    is_accepted: bool = False  # a person has accepted the draft of exactly these entries
    was_restated: bool = False  # a scout or a person has at some time said what its todos are
    has_earlier_ids: bool = False  # see `upgrade.has_ids_of_an_earlier_draft`
    was_begun: bool = False  # release 0.1.0 has worked on it as it stands; see `upgrade`
    entry_ids: set[str] = field(default_factory=set)  # of the entries that we wrote
    highest: dict[str, int] = {}  # the highest number ever used, for T, D and Q
    modified: float = 0.0

    @property
    def invalid(self) -> bool:
        return any(problem.level == "error" for problem in self.problems)

    @property
    def is_acceptable(self) -> bool:
        """Whether its draft has all of its work. Accepting any other would finish the topic over what it lacks."""
        return bool(self.todos) and not self.loose_boxes

    @property
    def may_take_back(self) -> bool:
        """Whether it has a later entry that no person has vouched for. The prose of one may take a todo back."""
        return self.written > 1 and not self.is_accepted

    @property
    def depends_on(self) -> list[str]:
        return list(dict.fromkeys(dependency.topic for dependency in self.dependencies))

    @property
    def undo(self) -> Todo | None:
        """The open todo that is to take its landings back, if there is one."""
        return next((todo for todo in self.todos if todo.is_undo and todo.state == "open"), None)

    @property
    def progress(self) -> tuple[int, int]:
        """How many todos are done, and of how many. Dropped ones do not count, and nor does an undo."""
        states = [todo.state for todo in self.todos if todo.state != "dropped" and not todo.is_undo]
        return states.count("done"), len(states)

    @property
    def decided(self) -> dict[str, str]:
        """By id, a digest of each decision that stands and of each answer."""
        standing = [decision for decision in self.decisions if not decision.withdrawn]
        found = {d.id: digest(d.text + d.answer, *d.overruled) for d in standing}
        return found | {q.id: digest(q.answer) for q in self.questions if q.answer}

    def next_id(self, letter: str, skip: int = 0) -> str:
        return f"{letter}{self.highest.get(letter, 0) + 1 + skip}"


class Unreadable(Exception):
    """The log is invalid as a whole."""

    def __init__(self, message: Words, hint: Words, line: int = 1) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint
        self.line = line
