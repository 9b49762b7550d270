"""The cache of compiled kernels, and what jit.py assumes about numba."""

import os
import shutil
import subprocess
import sys

import pytest
from numba.core import caching, cgutils, codegen, compiler, cpu, dispatcher

from nearkin import jit
from support import ROOT, source_digest

SEARCH = """
import numpy as np
from nearkin.search import exact
from nearkin.search.index import build_index

points = np.arange(500.0)[:, None]
index = build_index(points, mismatch=np.empty(0), squared=True, outcomes=points[:, 0], classes=0)
print(exact.search(index, np.array([[7.2]]), 3).distances.round(6).tolist())
print("cached" if exact._search.stats.cache_hits else "compiled")
"""


@pytest.fixture
def package(tmp_path):
    """A copy of the source and its cache, which a test may edit."""
    return shutil.copytree(ROOT / "app" / "nearkin", tmp_path / "nearkin")


def test_a_broken_helper_shows_through_a_warm_cache(package):
    environment = os.environ | {"PYTHONPATH": str(package.parent)}

    def search():
        command = [sys.executable, "-c", SEARCH]
        return subprocess.check_output(command, env=environment, text=True).splitlines()

    assert search()[0] == "[[0.2, 0.8, 1.2]]"
    assert search() == ["[[0.2, 0.8, 1.2]]", "cached"]
    sorting = package / "search" / "sorting.py"
    broken = sorting.read_text().replace("distance > other_distance", "distance < other_distance")
    sorting.write_text(broken)
    distances, origin = search()
    assert origin == "compiled"
    assert distances != "[[0.2, 0.8, 1.2]]"


def test_the_key_follows_every_file_that_the_search_is_made_of(package, monkeypatch):
    monkeypatch.setattr(jit, "_PACKAGE", package)

    def key_changes_with(path):
        before = jit._source_digest.__wrapped__(package / "search" / "exact.py")
        path.write_text(path.read_text() + "# An edit.\n")
        return jit._source_digest.__wrapped__(package / "search" / "exact.py") != before

    for path in [*package.glob("search/[a-z]*.py"), package / "jit.py"]:
        assert key_changes_with(path), path
    assert not key_changes_with(package / "cli" / "train.py")


def test_the_private_options_exist():
    for option in jit._HELPER_OPTIONS:
        assert hasattr(cpu.CPUTargetOptions, option), option


def test_the_internals_are_the_ones_that_were_read():
    """If this fails, read numba's changes to these, adapt jit.py, and record the new digest."""
    used = (
        caching.Cache.__init__,
        caching.IndexDataCacheFile.__init__,
        caching.IndexDataCacheFile._load_index,
        dispatcher.Dispatcher.enable_caching,
        compiler.CompilerBase.compile_extra,
        codegen.CPUCodeLibrary.finalize,
        codegen.CPUCodeLibrary._finalize_final_module,
        cpu.CPUContext.get_executable,
        cgutils.alloca_once_value,
        cgutils.for_range_slice,
    )
    assert source_digest(*used) == "84f4a5b1ca42"
