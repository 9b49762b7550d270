"""Model files: their own types, their migrations, and where they are kept."""

from nearkin.artifact.storage import FORMAT_VERSION, load, save, version_of

__all__ = ["FORMAT_VERSION", "load", "save", "version_of"]
