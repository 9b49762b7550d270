"""How many connections a worker can hold. Each takes one of the files that it may have open."""

import sys
from contextlib import suppress
from functools import cache

_WANTED = 10_240  # The most that macOS allows.
_SPARE = 128  # For models, logs, and connections that are just arriving or closing.


@cache
def most_connections() -> int:
    """The usual limit of 1,024 files is raised first, as far as the system lets a process."""
    if sys.platform == "win32":
        return _WANTED
    import resource

    allowed, ceiling = (
        _WANTED if limit == resource.RLIM_INFINITY else min(limit, _WANTED)
        for limit in resource.getrlimit(resource.RLIMIT_NOFILE)
    )
    if allowed < ceiling:
        with suppress(OSError, ValueError):
            _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
            resource.setrlimit(resource.RLIMIT_NOFILE, (ceiling, hard))
            allowed = ceiling
    return max(allowed - _SPARE, allowed // 2)
