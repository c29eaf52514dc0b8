"""The pictures that a report can hold."""

from pathlib import Path

LARGEST = 5_000_000  # bytes
TYPES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
    ".svg": "image/svg+xml",
}


def is_picture(file: Path) -> bool:
    return file.suffix.lower() in TYPES


def is_usable(file: Path) -> bool:
    return is_picture(file) and file.is_file() and 0 < file.stat().st_size <= LARGEST
