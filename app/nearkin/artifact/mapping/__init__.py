"""Between the types in memory and those of the file, field by field.

Renaming a field in memory changes a line here, and no file.
"""

from nearkin.artifact.mapping.fitted import from_stored, to_stored

__all__ = ["from_stored", "to_stored"]
