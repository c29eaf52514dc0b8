from support.fixtures import project

__all__ = ["project"]
