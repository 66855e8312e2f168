"""Score a tracker, or the states in a file of records, against gold states by OpenPI's metric."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from fairseq_procsumm.cli.main import run_command
from fairseq_procsumm.cli.tracker_options import TRACKER_OPTIONS, add_tracker_arguments
from fairseq_procsumm.errors import InputError
from fairseq_procsumm.evaluation.state_changes import MATCHES, score_states
from fairseq_procsumm.records import Procedure, Step, read_records
from fairseq_procsumm.tracking.states import StateFinder, TrackerOptions


def tracked(gold: list[Procedure], arguments: argparse.Namespace) -> list[Procedure]:
    given = {n: value for n in TRACKER_OPTIONS if (value := getattr(arguments, n)) is not None}
    finder = StateFinder(TrackerOptions(**given))
    found = finder([replace(p, steps=tuple(Step(step.text) for step in p.steps)) for p in gold])
    print(f"malformed lines: {finder.malformed:,}")
    return found


def report(arguments: argparse.Namespace) -> None:
    gold, path = list(read_records(arguments.gold, Procedure)), arguments.predicted
    predicted = read_records(path, Procedure) if path else tracked(gold, arguments)
    found, wanted = ([step for each in side for step in each.steps] for side in (predicted, gold))
    if not wanted or [step.text for step in found] != [step.text for step in wanted]:
        raise InputError(
            f"{path} ({len(found):,} steps) and {arguments.gold} ({len(wanted):,}) must hold the "
            "same steps in the same order"
        )
    for name, match in MATCHES.items():
        scores = score_states(found, wanted, match)
        _, low, high = scores["f1"].interval
        values = ", ".join(f"{part} {measure.value:.2f}" for part, measure in scores.items())
        print(f"{name}: {values} (95% interval {low:.2f} to {high:.2f})")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gold", type=Path)
    parser.add_argument("--predicted", type=Path, help="records to score, in place of a tracker")
    add_tracker_arguments(parser)
    sys.exit(run_command("score_states", lambda: report(parser.parse_args())))
