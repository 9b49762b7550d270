"""Model files: their own types, their migrations, and where they are kept."""

from nearkin.artifact.storage import FORMAT_VERSION, load, save

__all__ = ["FORMAT_VERSION", "load", "save"]
