#!/usr/bin/env python3
"""The offline training script: `nearkin train`, with the same arguments."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

if find_spec("nearkin") is None:
    # From a fresh clone: install as scripts/serve does, then run there.
    scripts = Path(__file__).resolve().parent
    subprocess.run([scripts / "install"], check=True)
    program = scripts.parent / ".venv" / "bin" / "nearkin"
    os.execv(program, [program, "train", *sys.argv[1:]])

from nearkin.cli import main

main(["train", *sys.argv[1:]])
