"""scripts/device-check, in a checkout whose Kokkos, build and GPU are stand-ins."""

import fcntl
import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TESTS = ["unit", "numpy", "deepmd", "programs", "python"]

# The real CMake and ctest run these, and each test notes that it ran.
PROJECT = """cmake_minimum_required(VERSION 3.22)
project(xp VERSION 9.8.7 LANGUAGES CXX)
enable_testing()
add_custom_target(everything ALL COMMAND act build)
foreach(test unit.threads_2 unit.threads_5 numpy.exchange deepmd.Results demo.water)
  add_test(NAME ${test} COMMAND act ${test})
endforeach()
file(COPY stand_ins/ DESTINATION ${CMAKE_BINARY_DIR})
"""
# `act NAME` prints the file NAME.says, and fails or kills the whole run if another file says so.
ACT = """#!/bin/sh
echo "$*" >>"$PLAY/calls"
[ ! -f "$PLAY/$1.says" ] || cat "$PLAY/$1.says"
[ ! -f "$PLAY/$1.kills" ] || kill -KILL -"$(cat "$PLAY/group")"
[ ! -f "$PLAY/$1.fails" ]
"""
PEERS = """#!/bin/sh
act peers "$@" || exit
mkdir -p "$PLAY/my xp/.deps/peers-cuda" && touch "$PLAY/my xp/.deps/peers-cuda/xp-installed"
while [ $# -gt 0 ]; do [ "$1" != --json ] || cp "$PLAY/peers.json" "$2"; shift; done
"""
NO_INSTALLING = """
require_test_dependencies() { act dependencies; KokkosKernels_DIR=none; }
"""


class DeviceCheck(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.play = Path(folder.name).resolve()
        self.checkout = self.play / "my xp"
        shutil.copytree(ROOT / "scripts", self.checkout / "scripts")
        shutil.copy(ROOT / "CMakePresets.json", self.checkout)
        for name in ("cmake", "examples", "include", "perf_tests", "python", "src", "unit_tests"):
            (self.checkout / name).mkdir()
        with (self.checkout / "scripts/lib/build.sh").open("a") as library:
            library.write(NO_INSTALLING)
        with (self.checkout / "scripts/lib/venv.sh").open("a") as library:
            library.write("require_python_venv() { :; }\n")
        self.write("my xp/CMakeLists.txt", PROJECT)
        self.write("bin/act", ACT)
        self.write("bin/compute-sanitizer", '#!/bin/sh\nact "$2"')
        self.write("my xp/scripts/peers", PEERS)
        self.write("my xp/.deps/python/bin/python", "#!/bin/sh\nact python")
        self.write("my xp/stand_ins/perf_tests/xp_device_probe", '#!/bin/sh\nact "probe$1"')
        self.write("probe.says", "device: Stand-in 100\nGPU: no\n")
        self.write("unit.threads_2.says", "[  PASSED  ] 12 tests.\n[  SKIPPED ] 1 test.\n")
        self.install_kokkos("SERIAL;CUDA")

    def write(self, name, text=""):
        path = self.play / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(0o755)

    def install_kokkos(self, backends, compiler=None):
        package = "kokkos/lib/cmake/Kokkos/KokkosConfig"
        self.write(f"{package}.cmake")
        self.write(f"{package}Version.cmake", 'set(PACKAGE_VERSION "4.7.1")\n')
        self.write(
            f"{package}Common.cmake",
            f"set(Kokkos_DEVICES {backends})\nset(Kokkos_ARCH HOPPER90)\n"
            f'set(Kokkos_CXX_COMPILER "{compiler or shutil.which("c++")}")\n',
        )

    def add_gpu(self):
        self.write("probe.says", "device: Stand-in 200\nGPU: yes\n")
        self.write("probe--bandwidth.says", "GPU: yes\ndeep_copy: 2000.0 GB/s\n")
        for tool in ("memcheck", "racecheck", "synccheck"):
            self.write(f"{tool}.says", "========= ERROR SUMMARY: 0 errors\n")
        rows = [
            {"name": name, "figures": {"xp": {"seconds": 1}}, "peers": {"PyTorch": {"seconds": t}}}
            for name, t in (("ahead", 8), ("behind", 0.5))
        ]
        self.write("peers.json", json.dumps({"peer_versions": {"PyTorch": "2.9"}, "results": rows}))

    def check(self, *arguments, status=0):
        """Returns the report's lines by their first word; self.calls has what was run."""
        self.write("calls")
        hints = ("CXX", "Kokkos_DIR", "CMAKE_PREFIX_PATH", "XP_PEERS_PYTHON")
        environment = {name: value for name, value in os.environ.items() if name not in hints} | {
            "PATH": f"{self.play}/bin:{Path(sys.executable).parent}:{os.environ['PATH']}",
            "LOGNAME": "ada",
            "PLAY": str(self.play),
            "Kokkos_ROOT": str(self.play / "kokkos"),
        }
        start = ["sh", "-c", 'echo $$ >"$PLAY/group"; exec "$@"', "sh"]
        self.done = subprocess.run(
            [*start, self.checkout / "scripts/device-check", *arguments],
            env=environment,
            capture_output=True,
            text=True,
            start_new_session=True,
            check=False,
        )
        self.assertEqual(self.done.returncode, status, self.done.stdout + self.done.stderr)
        self.calls = (self.play / "calls").read_text().splitlines()
        lines = self.done.stdout.splitlines()
        return {line[:13].strip(): line[13:] for line in lines if line[:1].strip()}

    def suites_run(self):
        return [call for call in self.calls if "." in call.split()[0] or call == "python"]

    def test_without_a_gpu_it_runs_the_tests_and_says_what_it_left_out(self):
        report = self.check()
        self.assertEqual(
            self.suites_run(),
            ["unit.threads_2", "numpy.exchange", "deepmd.Results", "demo.water", "python"],
        )
        self.assertEqual(report["Kokkos"], "4.7.1 SERIAL CUDA HOPPER90")
        self.assertRegex(report["unit"], r"^passed +\d+ s  12 tests passed, 1 skipped$")
        self.assertEqual({report[name] for name in ("sanitizer", "benchmarks")}, {"not run"})
        kept = self.checkout / "build/device-cuda/check/report.txt"
        self.assertEqual(kept.read_text(), self.done.stdout)

    def test_a_gpu_adds_the_sanitizer_and_the_benchmarks(self):
        self.add_gpu()
        report = self.check()
        self.assertEqual(report["sanitizer"].count("0 errors"), 3)
        self.assertIn("deep_copy 2000.0 GB/s", report["bandwidth"])
        self.assertRegex(report["benchmarks"], r"PyTorch 2.9 takes 2.00 .*: behind 0.50$")
        self.assertIn("peers --device cuda --peer PyTorch --install-only", self.calls)
        self.check("--filter", "^a (b|c)$", "benchmarks")
        self.assertIn("--filter=^a (b|c)$", self.calls[-1])
        self.check()
        self.assertIn("--filter= ", self.calls[-1])

    def test_what_a_back_end_lacks_is_skipped_with_the_reason(self):
        self.install_kokkos("HIP;SERIAL")
        self.add_gpu()
        report = self.check()
        self.assertEqual(report["sanitizer"], "skipped: compute-sanitizer is for CUDA only")
        self.assertIn("skipped: set XP_PEERS_PYTHON", report["benchmarks"])

    def test_a_failure_is_named_and_only_it_is_run_again(self):
        self.write("unit.threads_2.fails")
        self.write(
            "unit.threads_2.says", "[  FAILED  ] Sort.IsStable (3 ms)\n[  PASSED  ] 2 tests."
        )
        report = self.check(status=1)
        self.assertRegex(report["unit"], r"^FAILED .* 2 tests passed, 1 failed$")
        self.assertIn("    [  FAILED  ] Sort.IsStable\n", self.done.stdout)
        self.assertNotIn(str(self.play), self.done.stdout)
        (self.play / "unit.threads_2.fails").unlink()
        report = self.check()
        self.assertEqual(self.suites_run(), ["unit.threads_2"])
        self.assertEqual({report[name].split()[0] for name in TESTS}, {"passed"})

    def test_one_failing_sanitizer_tool_fails_the_stage(self):
        self.add_gpu()
        self.write("memcheck.fails")
        self.write("memcheck.says", "========= Invalid read\n========= ERROR SUMMARY: 1 error\n")
        report = self.check("sanitizer", status=1)
        self.assertRegex(report["sanitizer"], "^FAILED .* memcheck: 1 error; racecheck: 0 errors")

    def test_a_run_that_was_killed_goes_on_where_it_stopped(self):
        self.write("deepmd.Results.kills")
        self.check(status=-9)
        self.assertRegex(self.check("unit")["deepmd"], "^interrupted")
        (self.play / "deepmd.Results.kills").unlink()
        self.check()
        self.assertEqual(self.suites_run(), ["deepmd.Results", "demo.water", "python"])

    def test_a_pass_holds_only_for_the_same_sources_settings_and_device(self):
        self.check("unit", "numpy")
        self.check("unit")
        self.assertEqual(self.suites_run(), [])
        for change in (
            lambda: self.write("my xp/src/new.cpp", "int i;"),
            lambda: self.write("probe.says", "device: Another\nGPU: no\n"),
            lambda: self.write("kokkos/lib/cmake/Kokkos/KokkosConfigVersion.cmake", "# newer"),
            lambda: self.check("build", "-DXP_USE_BLAS=OFF"),
        ):
            change()
            self.assertEqual(self.check("unit")["numpy"], "not run")
            self.assertEqual(self.suites_run(), ["unit.threads_2"])
        self.check("--again", "unit")
        self.assertEqual(self.suites_run(), ["unit.threads_2"])

    def test_nothing_is_tested_after_a_build_or_a_device_that_fails(self):
        self.check()
        for part, stage in (("probe", "device"), ("build", "build")):
            self.write(f"{part}.fails")
            self.write(f"{part}.says", f"{self.checkout}/src/a.cpp:3: error: {part} is broken\n")
            report = self.check(status=1)
            self.assertRegex(report[stage], "^FAILED")
            self.assertIn(f"    src/a.cpp:3: error: {part} is broken\n", self.done.stdout)
            self.assertEqual({report[name] for name in TESTS}, {"not run"})

    def test_a_login_node_builds_and_installs_without_starting_the_device(self):
        self.check("build", "pytorch")
        self.assertIn("build", self.calls)
        self.assertNotIn("probe", self.calls)
        self.assertRegex(self.calls[-1], "--install-only$")

    def test_settings_outlast_the_run_even_where_the_preset_has_its_own(self):
        self.check("build", "-DXP_BUILD_PYTHON=OFF")
        self.assertEqual(self.check("python")["python"], "skipped: XP_BUILD_PYTHON is off")
        self.check("build", "-DXP_BUILD_PYTHON=ON")
        self.assertRegex(self.check("python")["python"], "^passed")

    def test_the_benchmarks_do_not_install_what_is_missing(self):
        self.add_gpu()
        self.assertRegex(self.check("benchmarks")["benchmarks"], "^skipped: PyTorch is not")
        self.assertEqual([call for call in self.calls if call.startswith("peers")], [])

    def test_the_report_leaves_out_the_user_s_name(self):
        self.write("build.fails")
        self.write("build.says", "/scratch/ada/kokkos/View.hpp:3: error: it is broken\n")
        self.check(status=1)
        self.assertIn("/scratch/USER/kokkos/View.hpp:3", self.done.stdout)

    def test_the_installed_wrapper_stands_in_for_one_that_is_gone(self):
        self.install_kokkos("CUDA", compiler="/gone/nvcc_wrapper")
        self.check("build", status=1)
        self.assertIn("/gone/nvcc_wrapper is not there; set CXX", self.done.stdout)
        self.write("kokkos/bin/nvcc_wrapper", '#!/bin/sh\nexec c++ "$@"')
        self.assertRegex(self.check("build")["compiler"], r"^nvcc_wrapper \w+ \d")

    def test_refusals_name_the_cause_and_run_nothing(self):
        for arguments, message in (
            (["units"], "unknown stage units"),
            (["unit numpy"], "unknown stage unit numpy"),
            (["--filter"], "--filter needs"),
            (["--fast"], "unknown option --fast"),
        ):
            self.check(*arguments, status=1)
            self.assertIn(message, self.done.stderr)
        self.write("my xp/build/device-cuda/check/lock")
        with (self.checkout / "build/device-cuda/check/lock").open() as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self.check(status=1)
        self.assertIn("another scripts/device-check is running", self.done.stderr)
        self.install_kokkos("OPENMP;SERIAL")
        self.check(status=1)
        self.assertIn("has only OPENMP, SERIAL", self.done.stderr)
        self.assertEqual(self.calls, [])


if __name__ == "__main__":
    unittest.main()
