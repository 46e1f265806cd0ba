"""Seasift from Python: `seasift.connect()` gives a client. The rest of the package is the library behind it."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from seasift.client.audio import Audio
    from seasift.client.client import Client, connect
    from seasift.client.notes import about, notes
    from seasift.core.errors import SeasiftError

__all__ = ["Audio", "Client", "SeasiftError", "about", "connect", "notes"]

# Every command and every scoring process imports this package, so each name is loaded when it is first used.
_HOMES = {
    "Audio": "client.audio",
    "Client": "client.client",
    "SeasiftError": "core.errors",
    "about": "client.notes",
    "connect": "client.client",
    "notes": "client.notes",
}

if not TYPE_CHECKING:  # or a type checker would accept any misspelt name

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'seasift' has no attribute {name!r}")
        return getattr(import_module(f"seasift.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
