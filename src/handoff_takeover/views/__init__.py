"""Renderings of typed values: terminal, Mermaid, Markdown and HTML."""
