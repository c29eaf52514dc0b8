# mypy: ignore-errors
"""Every Python that the user's command starts runs this, even Python 2. It waits for a test runner to be imported."""

import os
import sys

HERE = globals()["HERE"]  # from sitecustomize.py


def without_us(entries, empty):
    """If PYTHONPATH was unset, `src:$PYTHONPATH` would have ended in an empty entry, which is the current folder."""
    is_extended = os.pathsep in os.environ.get("PYTHONPATH", "")
    if is_extended and os.path.exists(os.path.join(HERE, "path-was-empty")):
        return [empty if entry == HERE else entry for entry in entries]
    return [entry for entry in entries if entry != HERE]


def hide_from_children():
    """A runner that a test starts is not to be recorded."""
    path = os.pathsep.join(without_us(os.environ.get("PYTHONPATH", "").split(os.pathsep), ""))
    if path:
        os.environ["PYTHONPATH"] = path
    else:
        os.environ.pop("PYTHONPATH", None)


class Finder:
    """Finds nothing by itself. It has the recorder patch a runner's module once that is loaded."""

    def __init__(self):
        self.awaited = {"unittest.runner", "_pytest.main"}
        self.recorder = {"FOLDER": os.path.dirname(HERE), "__name__": "handoff_recorder"}

    def find_spec(self, name, path=None, target=None):
        if name not in self.awaited:
            return None
        self.awaited.remove(name)
        from importlib.machinery import SourceFileLoader
        from importlib.util import find_spec

        spec = find_spec(name)
        if spec and type(spec.loader) is SourceFileLoader:  # other loaders serve more than one module
            self.patch_after(spec.loader)
        return spec

    def patch_after(self, loader):
        load = loader.exec_module

        def exec_module(module):
            load(module)
            try:
                hide_from_children()
                if "patch" not in self.recorder:
                    with open(os.path.join(HERE, "recorder.py"), "rb") as file:
                        exec(compile(file.read(), "<handoff recorder>", "exec"), self.recorder)
                self.recorder["patch"](module)
            except Exception:
                return  # the runner's closing lines are left to go by

        loader.exec_module = exec_module


try:
    current = os.getcwd()
except OSError:
    current = ""
sys.path[:] = without_us(sys.path, current)
if sys.version_info >= (3, 6):  # noqa: UP036
    sys.meta_path.insert(0, Finder())

# Give way to the sitecustomize that ours hides. If there is none, `site` expects the ImportError.
del sys.modules["sitecustomize"]
__import__("sitecustomize")
