"""Putting pictures into a page that fetches nothing."""

from base64 import b64encode
from pathlib import Path

from handoff_takeover import pictures

LARGEST = 40_000_000  # bytes of all the pictures in one page


class Embedder:
    def __init__(self) -> None:
        self._room = LARGEST

    def address(self, path: str) -> str:
        """Empty if the picture is gone, or if it is too large for the page."""
        file = Path(path)
        if not pictures.is_usable(file) or file.stat().st_size > self._room:
            return ""
        data = file.read_bytes()
        self._room -= len(data)
        return f"data:{pictures.TYPES[file.suffix.lower()]};base64,{b64encode(data).decode()}"
