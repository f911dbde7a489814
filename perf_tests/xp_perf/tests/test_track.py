"""The tracker's decisions, on made-up figures."""

import io
import json
import os
import tempfile
import unittest
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path
from unittest import mock

from xp_perf import track
from xp_perf.benchmarks import PerfError, Run, Setup, parse_report

SETUP = Setup("desk", "OpenMP", 2)


def run_of(xp: float = 2, floor: float = 1, textbook: float = 4, setup: Setup = SETUP) -> Run:
    seconds = {"xp": xp, "floor": floor, "textbook_a": textbook, "textbook_b": 100}
    return Run(setup, {"force": {name: {"seconds": value} for name, value in seconds.items()}})


class TrackTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = Path(self.enterContext(tempfile.TemporaryDirectory())) / "perf"
        self.settings = track.Settings(folder / "history.jsonl", folder / "baseline.json", 0.3)
        self.enterContext(mock.patch.dict(os.environ, {track.SLOWDOWN_VARIABLE: ""}))
        self.requests: list[Sequence[str]] = []

    def play(
        self, action: Callable[[track.Runner, track.Settings], int], *runs: Run
    ) -> tuple[int, str]:
        """Feeds `action` these runs, all of which it must ask for."""
        remaining = list(runs)

        def runner(arguments: Sequence[str]) -> Run:
            self.requests.append(arguments)
            return remaining.pop(0)

        with redirect_stdout(io.StringIO()) as output:
            status = action(runner, self.settings)
        self.assertEqual(remaining, [])
        return status, output.getvalue()

    def record(self) -> None:
        self.play(track.record_baseline, run_of(xp=9), run_of(), run_of(xp=1))

    def test_without_a_baseline_it_passes_and_says_how_to_record_one(self) -> None:
        status, output = self.play(track.track, run_of())
        self.assertEqual(status, track.PASSED)
        self.assertIn("xp_perf_baseline", output)

    def test_figures_are_ctest_measurements(self) -> None:
        _, output = self.play(track.track, run_of())
        self.assertTrue(output.startswith("CTEST_FULL_OUTPUT"))
        for name, value in (("force/xp ms", 2000), ("force/xp over textbook", 0.5)):
            tag = (
                f'<CTestMeasurement type="numeric/double" name="{name}">{value}</CTestMeasurement>'
            )
            self.assertIn(tag, output)

    def test_noise_is_not_a_regression(self) -> None:
        self.record()
        cases = {
            "within the margin": run_of(xp=2.5),
            "a slow machine": run_of(xp=6, floor=3, textbook=12),
            "one lucky reference": run_of(floor=0.5),
        }
        for name, run in cases.items():
            with self.subTest(name):
                self.assertEqual(self.play(track.track, run)[0], track.PASSED)

    def test_a_lasting_slowdown_fails(self) -> None:
        self.record()
        status, output = self.play(track.track, run_of(xp=5), run_of(xp=4), run_of(xp=6))
        self.assertEqual(status, track.FAILED)
        self.assertIn("REGRESSION: force/xp takes 2.00 times", output)
        self.assertEqual(self.requests[-1], ["--benchmark_filter=^(force)/"])

    def test_a_slowdown_that_does_not_repeat_passes(self) -> None:
        self.record()
        status, _ = self.play(track.track, run_of(xp=4), run_of(xp=4), run_of())
        self.assertEqual(status, track.PASSED)

    def test_a_baseline_from_another_setup_is_not_compared(self) -> None:
        self.record()
        others = (
            replace(SETUP, machine="b"),
            replace(SETUP, backend="Cuda"),
            replace(SETUP, threads=8),
        )
        for setup in others:
            with self.subTest(setup):
                status, output = self.play(track.track, run_of(xp=9, setup=setup))
                self.assertEqual(status, track.SKIPPED)
                self.assertIn(str(setup), output)

    def test_a_new_workload_is_named_and_not_judged(self) -> None:
        self.record()
        status, output = self.play(track.track, Run(SETUP, {"new": run_of(xp=9).rows["force"]}))
        self.assertEqual(status, track.PASSED)
        self.assertIn("not compared: new/xp", output)

    def test_the_history_keeps_lines_that_it_cannot_read(self) -> None:
        self.play(track.track, run_of())
        earlier = self.settings.history.read_bytes() + b'{"format_version": 2}\n{"form\xff'
        self.settings.history.write_bytes(earlier)
        _, output = self.play(track.track, run_of(xp=3))
        self.assertIn("line 2 has format version 2", output)
        self.assertIn("line 3 is damaged", output)
        history = self.settings.history.read_bytes()
        self.assertTrue(history.startswith(earlier + b"\n"))
        record = json.loads(history.splitlines()[3])
        self.assertEqual(record["results"]["force"]["xp"]["seconds"], 3)
        self.assertLessEqual(
            {"format_version", "commit", "machine", "backend", "threads"}, {*record}
        )

    def test_an_unreadable_baseline_is_an_error_that_loses_no_run(self) -> None:
        self.record()
        good = json.loads(self.settings.baseline.read_text())
        cases = {
            "{": "is damaged",
            json.dumps(good | {"ratios": []}): "is damaged",
            json.dumps(good | {"ratios": {"force/xp": {"floor": 0}}}): "is damaged",
            json.dumps(good | {"format_version": 2}): "format version 2",
        }
        for text, message in cases.items():
            self.settings.baseline.write_text(text)
            with self.subTest(text), self.assertRaisesRegex(PerfError, message):
                self.play(track.track, run_of())
        self.assertEqual(len(self.settings.history.read_text().splitlines()), len(cases))

    def test_a_planted_slowdown_is_marked_and_never_becomes_the_baseline(self) -> None:
        os.environ[track.SLOWDOWN_VARIABLE] = "force"
        self.play(track.track, run_of())
        self.assertEqual(json.loads(self.settings.history.read_text())["planted_slowdown"], "force")
        with self.assertRaisesRegex(PerfError, track.SLOWDOWN_VARIABLE):
            self.record()


class ReportTest(unittest.TestCase):
    def parse(self, **result: object) -> Run:
        context = {"xp_backend": "OpenMP", "xp_threads": "2"}
        name = "force/xp/iterations:1/manual_time"
        return parse_report({"context": context, "benchmarks": [{"name": name, **result}]})

    def test_times_become_seconds(self) -> None:
        run = self.parse(real_time=500.0, time_unit="ms", scratch_bytes=8.0)
        self.assertEqual(run.rows, {"force": {"xp": {"seconds": 0.5, "scratch_bytes": 8.0}}})

    def test_a_wrong_result_is_an_error(self) -> None:
        with self.assertRaisesRegex(PerfError, "force/xp: element 3"):
            self.parse(error_occurred=True, error_message="element 3 is 1, not 2")
