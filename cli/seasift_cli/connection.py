"""A command's settings, and how it opens its database."""

from pathlib import Path

from seasift.core.settings import Settings, load_settings
from seasift.store.opening import connect, has_workspace

__all__ = ["connect", "has_workspace", "settings_for"]


def settings_for(workspace: Path | None) -> Settings:
    settings = load_settings()
    return settings.model_copy(update={"workspace": workspace}) if workspace else settings
