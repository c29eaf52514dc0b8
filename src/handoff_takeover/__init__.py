"""Handoffs in, tested merges out.

The public interface is the three commands and their JSON. Every module below is internal.
This file imports nothing, because the hook loads it after every tool call of every conversation.
"""

__version__ = "0.1.0"
__all__ = ["__version__"]
