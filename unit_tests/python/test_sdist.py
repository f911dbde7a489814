"""The source distribution holds all that a wheel is built from."""

import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

PROJECT = Path(__file__).resolve().parents[2] / "python"


def call_backend(folder, call):
    script = f"from scikit_build_core.build import *; {call}"
    subprocess.run([sys.executable, "-B", "-c", script], cwd=folder, check=True)


def test_a_wheel_is_configured_from_the_sdist(tmp_path):
    pytest.importorskip("scikit_build_core")
    call_backend(PROJECT, f"build_sdist({str(tmp_path)!r})")
    (archive,) = tmp_path.glob("*.tar.gz")
    subprocess.run(["tar", "-xf", archive], cwd=tmp_path, check=True)
    with tarfile.open(archive) as contents:
        names = {name.partition("/library/")[2] for name in contents.getnames()}
    for folder in ("apps", "cmake", "include", "src", "python/src"):
        files = [path for path in (PROJECT.parent / folder).rglob("*") if path.is_file()]
        assert {str(path.relative_to(PROJECT.parent)) for path in files} <= names

    # This stops short of compiling, which `scripts/python --wheel` does.
    settings = {"build.targets": "help", "install.components": "nothing"}
    unpacked = tmp_path / archive.name.removesuffix(".tar.gz")
    call_backend(unpacked, f"build_wheel({str(tmp_path)!r}, {settings!r})")
    assert len(list(tmp_path.glob("xp_kokkos-*.whl"))) == 1
