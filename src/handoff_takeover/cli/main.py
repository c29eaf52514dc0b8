"""The two programs, and the one place where errors become messages and exit codes."""

import gc
import os
import signal
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperCommand, TyperGroup

from handoff_takeover import __version__, processes, utf8
from handoff_takeover.cli import early_language
from handoff_takeover.cli.output import print_document, print_page
from handoff_takeover.errors import Exit, HandoffError, from_os_error
from handoff_takeover.language import tr, translate
from handoff_takeover.text import one_line

Groups = Mapping[str, Sequence[Callable[..., object]]]
_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def _print_help(command: TyperCommand | TyperGroup, path: str) -> None:
    from handoff_takeover.cli.help import describe
    from handoff_takeover.views import help as view

    print_page(view.render(describe(command, path)))


class _Command(TyperCommand):
    def format_help(self, ctx: Any, formatter: object) -> None:
        _print_help(self, ctx.command_path)


class _Program(TyperGroup):
    def format_help(self, ctx: Any, formatter: object) -> None:
        _print_help(self, ctx.command_path)


def handoff_app() -> typer.Typer:
    from handoff_takeover.cli import handoffs, messages, new

    groups: Groups = {
        "Start here": [handoffs.init, new.new, handoffs.check],
        "Looking things up": [handoffs.list_, handoffs.why],
        "Between conversations": [messages.sessions, messages.join, messages.send, messages.inbox, messages.ask],
    }
    examples = ["handoff init", "handoff new login --depends-on db", "handoff send login 'org_id is now tenant_id'"]
    return _app("Write conversations down as handoffs, for `takeover` to carry out.", groups, examples)


def takeover_app() -> typer.Typer:
    from handoff_takeover.cli import deciding, looking, one_lane, turning_back, working

    groups: Groups = {
        "Start here": [looking.plan, working.run, looking.report],
        "Before the first run": [working.demo, looking.doctor],
        "While it runs": [looking.status, one_lane.show_, deciding.tell, one_lane.exec_],
        "When you are asked": [deciding.answer, deciding.drop, deciding.done, working.read],
        "By hand, or with your own subagents": [working.next_, deciding.submit, deciding.review],
        "When something went wrong": [turning_back.retry, turning_back.abandon, turning_back.undo],
    }
    examples = ["takeover plan", "takeover run --jobs 4", "takeover answer 'login#Q1' 'Keep the old column'"]
    return _app("Take over the open handoffs: build, review, test and land them.", groups, examples)


def handoff() -> NoReturn:
    _leave(_main("handoff", handoff_app))


def takeover() -> NoReturn:
    _leave(_main("takeover", takeover_app))


def _leave(code: int) -> NoReturn:
    """All is written and ended by now. Taking the interpreter apart would be a tenth of a short command's time."""
    with suppress(OSError):
        sys.stdout.flush()
        sys.stderr.flush()
    os._exit(code)


def _app(purpose: str, groups: Groups, examples: list[str]) -> typer.Typer:
    epilog = "\n".join(examples)
    settings = {"help_option_names": ["-h", "--help"]}
    app = typer.Typer(
        cls=_Program, help=purpose, epilog=epilog, pretty_exceptions_enable=False, context_settings=settings
    )

    @app.callback(invoke_without_command=True)
    def root(
        context: typer.Context, version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False
    ) -> None:
        if version or not context.invoked_subcommand:
            print(f"{context.info_name} {__version__}" if version else context.get_help())
            raise typer.Exit

    for panel, commands in groups.items():
        for command in commands:
            app.command(command.__name__.rstrip("_"), cls=_Command, rich_help_panel=panel)(command)
    return app


def _main(name: str, app: Callable[[], typer.Typer]) -> int:
    _set_up_process()
    early_language.choose()
    try:
        return _run(name, _with_only_the_named_command(app()))
    except (KeyboardInterrupt, Exception) as failure:
        error = _explain(failure, name)
    _report(error)
    return error.exit


def _set_up_process() -> None:
    utf8.restart_if_needed()
    # Imports and logs make many objects and few cycles. Looking for cycles would be a fifth of a short command's time.
    gc.set_threshold(200_000)
    utf8.set_up_terminal()
    for number in _SIGNALS:
        if number == signal.SIGINT or signal.getsignal(number) != signal.SIG_IGN:  # nohup is respected
            signal.signal(number, _interrupt)


def _with_only_the_named_command(app: typer.Typer) -> typer.Typer:
    """Typer builds the parser of every command that it has, which takes several milliseconds."""
    if named := [command for command in app.registered_commands if command.name in sys.argv[1:2]]:
        app.registered_commands = named
    return app


def _run(name: str, app: typer.Typer) -> int:
    code = int(typer.main.get_command(app).main(prog_name=name, standalone_mode=False) or 0)
    with suppress(BrokenPipeError):
        sys.stdout.flush()
    if code == Exit.INTERRUPTED:  # Typer turns a command's KeyboardInterrupt into this code
        raise KeyboardInterrupt
    return code


def _explain(failure: BaseException, name: str) -> HandoffError:
    match failure:
        case HandoffError():
            return failure
        case KeyboardInterrupt():
            return _interrupted()
        case typer.TyperException():
            from handoff_takeover.cli import wrong_use

            context = getattr(failure, "ctx", None)
            return wrong_use.explain(failure.format_message(), getattr(context, "command_path", name))
        case OSError():
            return from_os_error(failure)
    return _log_bug(failure)


def _interrupt(*_: object) -> NoReturn:
    """Only the first signal raises. A second exception would cut short the very code that ends our children."""
    for number in _SIGNALS:
        if signal.getsignal(number) is _interrupt:
            signal.signal(number, _hurry)
    raise KeyboardInterrupt


def _hurry(*_: object) -> None:
    processes.impatient.set()


def _interrupted() -> HandoffError:
    message = tr("interrupted; nothing that it started is left running")
    error = HandoffError(message, tr("run the same command again to carry on"))
    error.exit = Exit.INTERRUPTED
    return error


def _log_bug(bug: BaseException) -> HandoffError:
    import tempfile
    import traceback

    descriptor, path = tempfile.mkstemp(prefix="handoff-takeover-", suffix=".log")
    with open(descriptor, "w", errors="replace") as log:
        traceback.print_exception(bug, file=log)
    message = tr("a bug in handoff-takeover: {bug}", bug=repr(bug))
    return HandoffError(message, tr("your work is kept; please report it, with {name}", name=path))


def _report(error: HandoffError) -> None:
    from handoff_takeover.views import states

    words = states.reworded(error.message)
    message = one_line(translate(words))
    hint = one_line(translate(error.hint))
    with suppress(BrokenPipeError):
        print(tr("Error: {message}\nHint: {hint}", message=message, hint=hint), file=sys.stderr)
    if "--json" in sys.argv[1:]:
        print_document({"error": {"message": words, "hint": error.hint}})
