"""The text that ProcGPT writes: a line for each change, as in " dough: size was small -> big"."""

import random
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from fairseq_procsumm.records import State, Step
from fairseq_procsumm.text import entity_key, one_line

ENTITY_END, LINE_END = ":", "\n"
_LINE = re.compile(r" *([^:]*\w[^:]*):(.*?) was(.*?) ->(.*)")


def state_line(state: State) -> str:
    entity = state.entity.replace(ENTITY_END, " ")
    change = f"{state.extra.get('attribute', '')} was {state.before} -> {state.after}"
    return f" {one_line(entity)}{ENTITY_END} {one_line(change)}{LINE_END}".lower()


def parse_state_line(line: str) -> State | None:
    """None if the line is malformed."""
    match = _LINE.fullmatch(line)
    if match is None or "\N{REPLACEMENT CHARACTER}" in line or not line.isprintable():
        return None
    entity, attribute, before, after = map(one_line, match.groups())
    return State(entity, before, after, {"attribute": attribute} if attribute else {})


def teaching_order(steps: Iterable[Step], draw: random.Random) -> list[State]:
    """One change of every entity before a second of any, and named entities before implied ones.

    A cap on lines then keeps the most useful, and greedy decoding does not dwell on one entity.
    """
    ranked: list[tuple[tuple[int, bool, int, int], State]] = []
    seen: Counter[str] = Counter()
    for number, step in enumerate(steps):
        text = one_line(step.text).casefold()
        states = [replace(each, entity=entity_key(each.entity)) for each in step.states or ()]
        counts = Counter(state.entity for state in states)
        for state in draw.sample(states, len(states)):
            place = text.find(state.entity)
            rank = (seen[state.entity], place < 0, number, max(place, 0) or -counts[state.entity])
            ranked.append((rank, state))
            seen[state.entity] += 1
    return [state for _, state in sorted(ranked, key=lambda pair: pair[0])]
