"""Gives states to the steps that have none."""

import hashlib
import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING

import regex

from fairseq_procsumm.annotation.cache import AnnotationCache
from fairseq_procsumm.errors import InputError
from fairseq_procsumm.names import NO_TRACKER
from fairseq_procsumm.pretrained import TRACKER, model_path
from fairseq_procsumm.records import Procedure, State
from fairseq_procsumm.text import entity_key
from fairseq_procsumm.tracking.state_lines import LINE_END, parse_state_line

if TYPE_CHECKING:
    from fairseq_procsumm.tracking.tracker import Tracker

logger = logging.getLogger(__name__)

MAX_FOUND_STATES = 16
_CHUNK_STEPS = 256  # the most work that a kill can lose
_WORD = regex.compile(r"\w+")


@dataclass(frozen=True, kw_only=True)
class TrackerOptions:
    tracker: str | PathLike[str] = TRACKER  # a file, a shipped model's name, or "none"
    gpt2: str | None = None  # the tracker's base model, if it has moved
    max_states: int = 5
    device: str | None = None

    def __post_init__(self) -> None:
        if not 1 <= self.max_states <= MAX_FOUND_STATES:
            raise InputError(f"--max-states must be from 1 to {MAX_FOUND_STATES}")
        if self.tracker not in (NO_TRACKER, TRACKER) and not model_path(self.tracker).is_file():
            raise InputError(f"{self.tracker}: no such file")


class StateFinder:
    """The tracker is loaded only when a step needs it."""

    def __init__(self, options: TrackerOptions, cache: AnnotationCache | None = None) -> None:
        self._options, self._cache = options, cache
        self.malformed = 0

    def __call__(self, procedures: Sequence[Procedure]) -> list[Procedure]:
        if self._options.tracker == NO_TRACKER:
            return list(procedures)
        texts = [step.text for each in procedures for step in each.steps if step.states is None]
        written: dict[str, str] = {}
        for start in range(0, len(texts), _CHUNK_STEPS):
            chunk = list(dict.fromkeys(texts[start : start + _CHUNK_STEPS]))
            cache = self._cache
            found = cache.fetch(self._name, chunk, self._write) if cache else self._write(chunk)
            written.update(zip(chunk, found, strict=True))
        return [self._filled(procedure, written) for procedure in procedures]

    def stream(self, procedures: Iterable[Procedure]) -> Iterator[Procedure]:
        for batch in step_batches(procedures, _CHUNK_STEPS):
            yield from self(batch)

    def report(self) -> None:
        if self.malformed:
            logger.warning(f"{self.malformed:,} malformed lines of the tracker were skipped")

    @cached_property
    def _name(self) -> str:
        weights = hashlib.sha256(model_path(self._options.tracker).read_bytes()).hexdigest()
        return f"tracker {weights} {self._options.max_states}"

    @cached_property
    def _tracker(self) -> "Tracker":
        from fairseq_procsumm.stored_models import StoredModel
        from fairseq_procsumm.tracking.tracker import Tracker

        options = self._options
        stored = StoredModel.read(options.tracker, "procgpt")
        return Tracker(stored, gpt2=options.gpt2, device=options.device)

    def _write(self, texts: list[str]) -> list[str]:
        return self._tracker(texts, lines=self._options.max_states)

    def _filled(self, procedure: Procedure, written: dict[str, str]) -> Procedure:
        if all(step.states is not None for step in procedure.steps):
            return procedure
        words = {word for step in procedure.steps for word in _stems(step.text)}
        steps = (
            step
            if step.states is not None
            else replace(step, states=self._states(written[step.text], words))
            for step in procedure.steps
        )
        return replace(procedure, steps=tuple(steps))

    def _states(self, written: str, words: set[str]) -> tuple[State, ...]:
        """Without repeats. Entities that the procedure never mentions are a last resort."""
        *lines, unfinished = written.split(LINE_END)
        parsed = [parse_state_line(line) for line in lines]
        self.malformed += parsed.count(None) + bool(unfinished)
        distinct: dict[tuple[str, str, str], State] = {}
        for state in filter(None, parsed):
            distinct.setdefault((entity_key(state.entity), state.before, state.after), state)
        mentioned = [state for key, state in distinct.items() if words.issuperset(_stems(key[0]))]
        return tuple(mentioned or distinct.values())


def _stems(text: str) -> list[str]:
    return [word.removesuffix("s") for word in _WORD.findall(text.casefold())]


def step_batches(procedures: Iterable[Procedure], steps: int) -> Iterator[list[Procedure]]:
    """Whole procedures, in order, until a batch has that many steps."""
    batch: list[Procedure] = []
    count = 0
    for procedure in procedures:
        batch.append(procedure)
        count += len(procedure.steps)
        if count >= steps:
            yield batch
            batch, count = [], 0
    if batch:
        yield batch
