"""The words of a column's heading."""

import re

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|#")


def words_of(name: str) -> list[str]:
    """`PatientID_2` has patient and id. There is always one, if only an empty one."""
    return [word.casefold() for word in _WORD.findall(name)] or [""]
