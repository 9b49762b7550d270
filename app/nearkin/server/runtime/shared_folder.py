"""The temporary folder that workers share, which a system's cleaner may empty at any time."""

import os
import stat
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


def is_usable(folder: Path) -> bool:
    """It is made again if it is gone, but never trusted if another user has taken its name."""
    try:
        folder.mkdir(mode=0o700, exist_ok=True)
        status = folder.lstat()
    except OSError:
        return False
    is_own = not hasattr(os, "getuid") or status.st_uid == os.getuid()
    return is_own and stat.S_ISDIR(status.st_mode)


def mapped_copy(array: NDArray[Any], path: Path) -> NDArray[Any]:
    """The same numbers in a file that others can read. On a full disk, the array itself."""
    draft = path.with_name(f".{path.name}")
    if is_usable(path.parent):
        with suppress(OSError):
            array.tofile(draft)
            copy = np.asarray(np.memmap(draft, array.dtype, shape=array.shape))
            draft.replace(path)
            return copy
    return array
