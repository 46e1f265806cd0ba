"""How a command opens its database."""

from seasift.store.opening import connect, has_workspace, settings_for

__all__ = ["connect", "has_workspace", "settings_for"]
