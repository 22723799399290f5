"""Checks what the script `guest` recorded in QEMU. Usage: check.py FOLDER."""

import csv
import gzip
import json
import statistics
import sys
import unittest
from collections import defaultdict
from pathlib import Path
from typing import Any

PMU = "armv8_pmuv3"
# The guest runs with `-icount shift=2`.
CYCLES_PER_INSTRUCTION = 4
FOLDER = Path(sys.argv[1])


def document(name: str) -> Any:
    return json.loads((FOLDER / name).read_text())


def table(name: str, key: str) -> dict[str, dict[str, str]]:
    with (FOLDER / name).open(newline="") as file:
        return {row[key]: row for row in csv.DictReader(file)}


def counts(run: str, event: str) -> dict[str, float]:
    """Each workload's median count."""
    repeats = defaultdict(list)
    for path in (FOLDER / run / "data" / PMU / "counts").glob("*.csv.gz"):
        with gzip.open(path, "rt", newline="") as file:
            for row in csv.DictReader(file):
                if row.get(event):
                    repeats[row["workload"]].append(float(row[event]))
    return {workload: statistics.median(values) for workload, values in repeats.items()}


def declared_instructions(run: str) -> dict[str, float]:
    rows = table(f"{run}/data/{PMU}/workloads.csv", "workload")
    return {name: float(row["instructions"]) for name, row in rows.items() if row["instructions"]}


class Guest(unittest.TestCase):
    def assert_exact(self, run: str, event: str = "0x08", factor: int = 1) -> None:
        measured, declared = counts(run, event), declared_instructions(run)
        self.assertTrue(declared)
        pairs = {name: (factor * count, measured.get(name)) for name, count in declared.items()}
        self.assertEqual({name: pair for name, pair in pairs.items() if pair[0] != pair[1]}, {})

    def test_the_blind_sweep_finds_instructions_and_invents_nothing(self) -> None:
        events = table("blind/report/events.csv", "event")
        expected = {f"{config:#04x}": "silent" for config in range(0x400)}
        expected |= {"0x08": "identified", "0x11": "related", "0x1e": "unmeasured"}
        self.assertEqual({event: row["verdict"] for event, row in events.items()}, expected)
        self.assertEqual(events["0x08"]["formula"], "instructions")
        self.assertTrue(document(f"blind/data/{PMU}/dataset.json")["simulated"])

    def test_every_workload_runs_exactly_the_instructions_that_it_declares(self) -> None:
        self.assertGreater(len(declared_instructions("blind")), 300)
        self.assert_exact("blind")
        self.assertGreater(set(declared_instructions("n1")), set(declared_instructions("blind")))
        self.assert_exact("n1")

    def test_a_core_with_armv8_1_has_sixteen_bit_events(self) -> None:
        self.assertEqual(document("doctor-n1.json")["pmus"][0]["events"], 0xFFFF)

    def test_the_three_read_modes_agree(self) -> None:
        for mode in ("syscall", "user", "sample"):
            with self.subTest(mode):
                self.assertIn(f"{mode} reads", (FOLDER / f"{mode}.log").read_text())
                self.assertGreater(len(declared_instructions(mode)), 300)
                self.assert_exact(mode)
                self.assert_exact(mode, "0x11", CYCLES_PER_INSTRUCTION)

    def test_user_reads_fall_back_while_access_is_off(self) -> None:
        notes = document(f"fallback/data/{PMU}/dataset.json")["notes"]
        self.assertIn("fell back to read()", " ".join(notes))
        self.assert_exact("fallback")

    def test_kernel_mode_is_counted_only_on_request(self) -> None:
        with_kernel, without = counts("kernel", "0x08"), counts("syscall", "0x08")
        self.assertTrue(with_kernel)
        for workload, count in with_kernel.items():
            self.assertGreater(count, 2 * without[workload], workload)

    def test_doctor_is_right_for_each_user_and_level(self) -> None:
        for user, level, usable, sees_kernel, problems in [
            ("root", 3, True, True, ["emulated", "user_access"]),
            ("root", 2, True, True, ["emulated", "user_access"]),
            ("nobody", 3, False, False, ["paranoid"]),
            ("nobody", 2, True, False, ["kernel_hidden", "emulated", "user_access"]),
        ]:
            with self.subTest(user=user, level=level):
                found = document(f"doctor-{user}-{level}.json")
                pmu, granted = found["pmus"][0], found["permissions"]
                self.assertEqual([problem["id"] for problem in found["problems"]], problems)
                self.assertEqual((pmu["name"], pmu["usable"], pmu["events"]), (PMU, usable, 1023))
                counters = (pmu["counters"], pmu["fixed_counters"])
                self.assertEqual(counters, (6, 1) if usable else (None, None))
                self.assertFalse(pmu["user_reads"])
                self.assertEqual(granted["paranoid"], level)
                self.assertEqual(granted["cap_sys_admin"], user == "root")
                self.assertEqual(granted["can_count_kernel"], sees_kernel)
        self.assertTrue(document("doctor-user-access.json")["pmus"][0]["user_reads"])

    def test_a_denied_sweep_gives_the_same_fix_as_doctor(self) -> None:
        log = (FOLDER / "denied.log").read_text()
        fix = document("doctor-nobody-3.json")["problems"][0]["fix"]
        self.assertIn("kernel.perf_event_paranoid=2", fix)
        self.assertIn(fix, log)
        self.assertTrue(log.endswith("exit 1\n"), log)

    def test_counters_are_readable_only_with_access_on_and_an_event_running(self) -> None:
        every = [*(f"PMEVCNTR{n}_EL0" for n in range(6)), "PMCCNTR_EL0"]
        for name, switch, expected in [("off", 0, [[], [], []]), ("on", 1, [[], every, every])]:
            survey = document(f"counters-{name}.json")
            probes = survey["probes"]
            self.assertEqual(survey["switch_value"], switch)
            self.assertEqual([probe["mapped_events"] for probe in probes], [0, 2, 1])
            readable = [[counter["name"] for counter in probe["readable"]] for probe in probes]
            self.assertEqual(readable, expected)
        _, first, second = (probe["readable"] for probe in document("counters-on.json")["probes"])
        self.assertGreater(second[0]["value"], first[0]["value"])


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1], verbosity=2)
