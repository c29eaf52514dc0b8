from support.fixtures import no_settling

__all__ = ["no_settling"]
