"""Linux: a script that confines itself with Landlock, and then becomes the command.

    python -I -S landlock.py write=PATH guarded=PATH hidden=PATH read=PATH add_only=PATH -- COMMAND...

`policy.py` explains the rules. Landlock can only allow. So to keep one path in a folder closed, we allow each sibling
on the way to it, and nothing new can be made directly in the folders on that way.

It runs before every command, so it imports next to nothing, and nothing of ours.
"""

import ctypes
import os
import stat
import sys

_CANNOT_CONFINE, _NOT_FOUND = 126, 127  # as a shell exits
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446  # these system calls have one number on all processors
_ASK_FOR_VERSION = 1
_PATH_BENEATH = 1
_NO_NEW_PRIVILEGES = 38
_IGNORED_BY_PYTHON = (13, 25)  # SIGPIPE and SIGXFSZ. The command would inherit that

_WRITE_FILE = 1 << 1
_READ_FILE = 1 << 2
_CHANGE_FOLDER = 0b11_1111_1111 << 4  # removing, making each kind of file, and moving between folders
_MAKE = 0b11 << 7  # a folder, or a plain file
_TRUNCATE = 1 << 14  # from version 3

_libc = ctypes.CDLL(None, use_errno=True)


class _Rule(ctypes.Structure):
    _layout_ = "ms"  # Python 3.14 wants that said of a packed structure
    _pack_ = 1
    _fields_ = (("rights", ctypes.c_uint64), ("descriptor", ctypes.c_int32))


class _Ruleset:
    def __init__(self) -> None:
        version = _call(_CREATE_RULESET, None, 0, _ASK_FOR_VERSION)
        if version < 2:  # version 1 forbids every rename between folders, which package managers need
            raise OSError(0, "this kernel is older than 5.19")
        self.on_files = _READ_FILE | _WRITE_FILE | (_TRUNCATE if version >= 3 else 0)
        self.all = self.on_files | _CHANGE_FOLDER
        self.descriptor = _call(_CREATE_RULESET, ctypes.byref(ctypes.c_uint64(self.all)), 8, 0)

    def allow_around(self, path: str, rights: int, closed: list[str]) -> None:
        """Allow `path`, except for those of `closed` that lie inside it."""
        inside = [each for each in closed if each != path and each.startswith(os.path.join(path, ""))]
        if not inside:
            self.allow(path, rights)
            return
        try:
            names = os.listdir(path)
        except OSError:  # it is gone, or not ours to list
            return
        for name in names:
            child = os.path.join(path, name)
            if child not in inside:
                self.allow_around(child, rights, inside)

    def allow(self, path: str, rights: int) -> None:
        """A link is not followed: it could lead to what must stay closed."""
        try:
            descriptor = os.open(path, os.O_PATH | os.O_NOFOLLOW)
        except OSError:
            return
        self.allow_open_file(descriptor, rights)
        os.close(descriptor)

    def allow_open_file(self, descriptor: int, rights: int) -> None:
        """A rule that the kernel refuses, as it does for a pipe, only leaves that file closed."""
        if not stat.S_ISDIR(os.fstat(descriptor).st_mode):
            rights &= self.on_files
        _libc.syscall(_ADD_RULE, self.descriptor, _PATH_BENEATH, ctypes.byref(_Rule(rights, descriptor)), 0)

    def enforce(self) -> None:
        _libc.prctl(_NO_NEW_PRIVILEGES, *map(ctypes.c_ulong, (1, 0, 0, 0)))
        _call(_RESTRICT_SELF, self.descriptor, 0)
        os.close(self.descriptor)


def _call(number: int, *arguments: object) -> int:
    result: int = _libc.syscall(number, *arguments)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def _confine(arguments: list[str]) -> None:
    paths: dict[str, list[str]] = {"write": [], "guarded": [], "hidden": [], "read": [], "add_only": []}
    for argument in arguments:
        rule, _, path = argument.partition("=")
        paths[rule].append(path)
    ruleset = _Ruleset()
    for path in ("/", *paths["read"]):
        ruleset.allow_around(path, _READ_FILE, paths["hidden"])
    for path in paths["write"]:
        ruleset.allow_around(path, ruleset.all, paths["guarded"] + paths["hidden"])
    for path in paths["add_only"]:
        ruleset.allow(path, _WRITE_FILE | _MAKE)
    for path in ("/dev", "/proc"):
        ruleset.allow(path, ruleset.on_files)
    for output in (1, 2):  # `> /dev/stderr` opens the very file that the output goes to
        ruleset.allow_open_file(output, ruleset.on_files)
    ruleset.enforce()


def _given_environment() -> dict[bytes, bytes]:
    """Where no locale is set, Python has added one to `os.environ`."""
    with open("/proc/self/environ", "rb") as file:
        pairs = (entry.partition(b"=") for entry in file.read().split(b"\0"))
        return {name: value for name, _, value in pairs if name}


def main() -> int:
    end_of_rules = sys.argv.index("--")
    command = sys.argv[end_of_rules + 1 :]
    try:
        environment = _given_environment()
        _confine(sys.argv[1:end_of_rules])
    except OSError as error:
        print(f"Landlock: {error.strerror}", file=sys.stderr)
        return _CANNOT_CONFINE
    for number in _IGNORED_BY_PYTHON:
        _libc.signal(number, None)
    try:
        os.execvpe(command[0], command, environment)
    except OSError as error:
        print(f"{command[0]}: {error.strerror}", file=sys.stderr)
        return _NOT_FOUND


if __name__ == "__main__":
    sys.exit(main())
