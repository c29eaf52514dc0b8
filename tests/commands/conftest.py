from support.ungated import project

__all__ = ["project"]
