"""The flags of the state tracker, which `prepare` and `summarize` share."""

from typing import Any

TRACKER_OPTIONS = ("tracker", "gpt2", "max_states")


def add_tracker_arguments(group: Any) -> None:
    add = group.add_argument
    add(
        "--tracker",
        metavar="PATH",
        help="what finds the states of steps that have none: a checkpoint, an export, or 'none' "
        "(the shipped ProcGPT)",
    )
    add("--gpt2", metavar="MODEL", help="hub name or folder of the tracker's base model")
    add("--max-states", type=int, metavar="N", help="the most states to find in a step (5)")
