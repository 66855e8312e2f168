"""Score the states in records against gold ones, by OpenPI's metric."""

import argparse
import sys
from pathlib import Path

from fairseq_procsumm.cli.main import run_command
from fairseq_procsumm.errors import InputError
from fairseq_procsumm.evaluation.state_changes import MATCHES, score_states
from fairseq_procsumm.records import Procedure, read_records


def report(predicted: Path, gold: Path) -> None:
    found, wanted = (
        [step for procedure in read_records(path, Procedure) for step in procedure.steps]
        for path in (predicted, gold)
    )
    if not wanted or [step.text for step in found] != [step.text for step in wanted]:
        raise InputError(
            f"{predicted} ({len(found):,} steps) and {gold} ({len(wanted):,}) must hold the same "
            "steps in the same order"
        )
    for name, match in MATCHES.items():
        scores = score_states(found, wanted, match)
        _, low, high = scores["f1"].interval
        values = ", ".join(f"{part} {measure.value:.2f}" for part, measure in scores.items())
        print(f"{name}: {values} (95% interval {low:.2f} to {high:.2f})")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("predicted", type=Path)
    parser.add_argument("gold", type=Path)
    sys.exit(run_command("score_states", lambda: report(**vars(parser.parse_args()))))
