"""The scripts and the Spack environment provide what the builds need."""

import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parents[1]


def run(command, environment):
    return subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, check=False
    )


class InTemporaryFolder(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name).resolve()


class Scripts(InTemporaryFolder):
    def shell(self, library, command, **environment):
        script = f'set -euo pipefail; source "$0/scripts/lib/{library}"; {command}'
        path = f"{self.folder}:{os.environ['PATH']}"
        return run(["bash", "-c", script, ROOT], {"PATH": path} | environment)

    def test_a_compiler_wrapper_without_its_headers_is_not_enough(self):
        wrapper = self.folder / "mpicxx"
        for status in (0, 1):
            wrapper.write_text(f"#!/bin/sh\ngrep -q mpi.h && exit {status}\nexit 0\n")
            wrapper.chmod(0o755)
            self.assertEqual(
                self.shell("packages.sh", "is_installed libopenmpi-dev").returncode, status
            )

    def test_every_probe_is_of_a_known_kind(self):
        lines = (ROOT / "scripts/lib/packages.txt").read_text().splitlines()
        names = [line.split()[0] for line in lines if not line.startswith("#")]
        done = self.shell(
            "packages.sh", "".join(f"is_installed {name} || true; " for name in names)
        )
        self.assertEqual((done.returncode, done.stderr), (0, ""))

    def test_checkouts_share_the_cache_but_keep_a_folder_of_their_own(self):
        (self.folder / "old/lammps").mkdir(parents=True)
        command = 'deps=$DEPS; p=$(place_of lammps kept); mkdir -p "$p"; link_into_deps lammps "$p"'
        for name in ("first", "second", "old"):
            places = {"DEPS": str(self.folder / name), "XP_CACHE_DIR": str(self.folder / "cache")}
            self.assertEqual(self.shell("cache.sh", command, **places).returncode, 0)
        (kept,) = self.folder.glob("cache/*/kept")
        self.assertEqual((self.folder / "first/lammps").resolve(), kept)
        self.assertEqual((self.folder / "second/lammps").resolve(), kept)
        self.assertFalse((self.folder / "old/lammps").is_symlink())


class PeersWhereVenvCannotBeInstalled(InTemporaryFolder):
    def setUp(self):
        super().setUp()
        self.checkout = self.folder / "my xp"
        for name in ("scripts", "perf_tests"):
            shutil.copytree(ROOT / name, self.checkout / name)
        (self.checkout / "scripts/lib/packages.sh").write_text(
            'source "${BASH_SOURCE[0]%/*}/common.sh"\n'
            'require_packages() { [[ $* != *python3-venv* ]] || die "cannot install $*"; }\n'
        )
        self.tools = self.folder / "bin"
        self.tools.mkdir()
        (self.tools / "python3").symlink_to(Path(sys.executable).resolve())
        for name in ("bash", "dirname", "mkdir"):
            (self.tools / name).symlink_to(shutil.which(name))

    def peers(self, *arguments):
        environment = {"PATH": str(self.tools), "XP_PEERS_PYTHON": ""}
        return run([self.checkout / "scripts/peers", *arguments], environment)

    def test_conda_installs_all_but_those_from_pip(self):
        conda = self.tools / "conda"
        conda.write_text('#!/bin/sh\nmkdir "$4"\n')
        conda.chmod(0o755)
        done = self.peers("--install-only", "--peer", "NumPy", "--peer", "vesin")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertRegex(done.stderr, "cannot install python3-venv.*\nvesin is not available")
        self.assertTrue((self.checkout / ".deps/peers-cpu/xp-installed").exists())

    def test_without_conda_the_missing_package_is_named(self):
        done = self.peers("--install-only", "--peer", "NumPy")
        self.assertNotEqual(done.returncode, 0)
        self.assertIn("cannot install python3-venv", done.stderr)
        self.assertFalse((self.checkout / ".deps/peers-cpu").exists())

    def test_the_help_needs_neither(self):
        self.assertIn("--install-only", self.peers("--help").stdout)


class Spack(unittest.TestCase):
    def test_the_lammps_environment_has_the_reader_of_deepmd_models(self):
        specs = yaml.safe_load((ROOT / "spack/lammps/spack.yaml").read_text())["spack"]["specs"]
        self.assertIn("yaml-cpp", [spec.split("@")[0] for spec in specs])


if __name__ == "__main__":
    unittest.main()
