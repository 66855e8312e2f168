"""fairseq's generation options: which were set, and those that the middle-out search honours."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any

from fairseq.dataclass.configs import GenerationConfig

from fairseq_procsumm.errors import InputError


def refuse_options(generation: Any, names: Iterable[str], *, by: str) -> None:
    """Fail if any of `names` was moved from its default, since it would be ignored."""
    defaults = GenerationConfig()
    flags = [
        "--" + name.replace("_", "-")
        for name in names
        if getattr(generation, name, getattr(defaults, name)) != getattr(defaults, name)
    ]
    if flags:
        raise InputError(f"{by} cannot honour {', '.join(flags)}")


def check_search_options(generation: Any) -> None:
    if generation.beam < 1:
        raise InputError("--beam must be at least 1")
    if not 1 <= generation.nbest <= generation.beam:
        raise InputError(f"--nbest must be from 1 to --beam, which is {generation.beam}")
    if generation.temperature <= 0:
        raise InputError("--temperature must be above 0")
    if not generation.max_len_a and generation.min_len > generation.max_len_b:
        raise InputError("--min-len is above --max-len-b")


@dataclass(frozen=True, kw_only=True)
class SearchOptions:
    """Lengths count the pieces of the whole headline, the entity's included."""

    beam: int = 5
    min_len: int = 1
    max_len_a: float = 0.0
    max_len_b: int = 200
    lenpen: float = 1.0
    unnormalized: bool = False
    temperature: float = 1.0
    no_repeat_ngram_size: int = 0

    @classmethod
    def from_fairseq(cls, generation: Any) -> "SearchOptions":
        names = [option.name for option in fields(cls)]
        # fairseq's commands apply these, or they change nothing here.
        elsewhere = {"_name", "nbest", "sacrebleu", "constraints", "no_seed_provided"}
        elsewhere |= {"no_beamable_mm"}
        others = [o.name for o in fields(GenerationConfig) if o.name not in {*names, *elsewhere}]
        refuse_options(generation, others, by="the middle-out generator")
        check_search_options(generation)
        return cls(**{name: getattr(generation, name) for name in names})
