"""Train the bundled models into the given folder, and leave their kernels in numba's cache."""

import sys
from pathlib import Path

from nearkin.cli.train import train
from nearkin.server.runtime.registry import Registry
from nearkin.server.settings import Settings
from nearkin.tables.bundled import BUNDLED

folder = Path(sys.argv[1])
for name in BUNDLED:
    train(name, models_dir=folder)
Registry(Settings(models_dir=folder)).start()
