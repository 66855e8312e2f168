"""Beam search in one direction, from hypotheses that already hold some tokens."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import torch
from torch import Tensor

from fairseq_procsumm.data.tokenizers import PAD
from fairseq_procsumm.generation.options import SearchOptions
from fairseq_procsumm.generation.slots import UNMARKED, Progress, Slots


class Reader(Protocol):
    """A decoder that has read the hypotheses so far."""

    def logits(self) -> Tensor:
        """(articles, hypotheses, vocabulary)."""

    def advance(self, articles: Tensor, parents: Tensor, tokens: Tensor) -> None:
        """Keep these articles; in each, let hypothesis `parents[n]` go on with `tokens[n]`."""


class Beams(NamedTuple):
    """Every part starts (articles, hypotheses). A hypothesis with a total of -inf is no more."""

    tokens: Tensor  # (..., positions), in the decoder's reading order; PAD before and after
    scores: Tensor  # (..., positions): the log-probability of each predicted token
    marks: Tensor  # (..., positions): the entity that each token belongs to
    total: Tensor
    length: Tensor  # of the headline so far, start and end symbols included

    def ranking(self, options: SearchOptions) -> Tensor:
        return self.total / length_penalty(self.length, options)


@dataclass(frozen=True, kw_only=True)
class Rules:
    end: int
    allowed: Tensor  # (vocabulary,)
    allowed_after_entity: Tensor  # (articles, vocabulary)
    min_length: int  # before the end symbol may come, in `Beams.length`
    max_length: Tensor  # (articles,): from this length on, only entities and the end may come
    slots: Slots
    is_last_half: bool  # which may end only when every slot is used
    debt: float  # what each unused slot costs a hypothesis while the search runs, in nats


class _Candidates(NamedTuple):
    """Each is (articles, hypotheses, candidates)."""

    tokens: Tensor
    scores: Tensor
    marks: Tensor
    unused: Tensor  # how many slots are left afterwards


def length_penalty(length: Tensor, options: SearchOptions) -> Tensor:
    return length.float() ** (0.0 if options.unnormalized else options.lenpen)


def repeating_tokens(tokens: Tensor, size: int, *, vocabulary: int) -> Tensor:
    """(..., vocabulary): the next tokens that would complete an n-gram a second time."""
    repeats = tokens.new_zeros(*tokens.shape[:-1], vocabulary, dtype=torch.bool)
    if 0 < size <= tokens.size(-1):
        ngrams = tokens.unfold(-1, size, 1)
        latest = tokens[..., None, tokens.size(-1) - size + 1 :]
        same_start = (ngrams[..., :-1] == latest).all(-1)
        repeats.scatter_(-1, ngrams[..., -1].masked_fill(~same_start, PAD), True)
        repeats[..., PAD] = False
    return repeats


def search_half(beams: Beams, reader: Reader, rules: Rules, options: SearchOptions) -> list[Beams]:
    """Extend until every hypothesis has ended; return each article's, best first.

    Ended hypotheses keep competing for their places.
    """
    results: dict[int, Beams] = {}
    articles = torch.arange(len(beams.total), device=beams.total.device)
    ended = beams.total.isinf()
    while len(articles):
        lprobs = (reader.logits().float() / options.temperature).log_softmax(-1)
        lprobs[..., PAD] = 0.0  # what an ended hypothesis goes on with
        lprobs = lprobs.nan_to_num_(nan=-1e9, neginf=-1e9)
        candidates = _candidates(beams, lprobs, ended, articles, rules, options)
        beams, parents = _best_extensions(beams, candidates, ended, rules, options)
        last = beams.tokens[..., -1]
        ended = last.eq(rules.end) | last.eq(PAD) | beams.total.isinf()

        done = ended.all(1)
        for row in done.nonzero()[:, 0].tolist():
            results[int(articles[row])] = Beams(*(part[row] for part in beams))
        going = (~done).nonzero()[:, 0]
        beams = Beams(*(part[going] for part in beams))
        articles, ended = articles[going], ended[going]
        if len(articles):
            reader.advance(going, parents[going], beams.tokens[..., -1])
    return [results[article] for article in range(len(results))]


def _candidates(
    beams: Beams,
    lprobs: Tensor,
    ended: Tensor,
    articles: Tensor,
    rules: Rules,
    options: SearchOptions,
) -> _Candidates:
    """The likeliest tokens of each hypothesis, and the first piece of each unused entity."""
    slots = rules.slots.select(articles)
    progress = slots.progress(beams.marks)
    is_forced = progress.forced.ne(PAD)
    possible = _possible(beams, ended, articles, progress, rules, options)
    scores, tokens = lprobs.masked_fill(~possible, -torch.inf).topk(
        min(options.beam, possible.size(-1))
    )
    marks = (beams.marks[..., -1] * is_forced)[..., None].expand_as(tokens)
    unused = progress.unused.sum(-1, keepdim=True)

    firsts = slots.pieces[:, None, :, 0].expand_as(progress.unused)
    may_open = progress.unused & ~(ended | is_forced)[..., None]
    openings = lprobs.gather(-1, firsts).masked_fill(~may_open, -torch.inf)
    numbers = torch.arange(1, firsts.size(-1) + 1, device=firsts.device).expand_as(firsts)
    plain = (tokens, scores, marks, unused.expand_as(tokens))
    opened = (firsts, openings, numbers, (unused - 1).expand_as(firsts))
    return _Candidates(*(torch.cat(pair, -1) for pair in zip(plain, opened, strict=True)))


def _possible(
    beams: Beams,
    ended: Tensor,
    articles: Tensor,
    progress: Progress,
    rules: Rules,
    options: SearchOptions,
) -> Tensor:
    size, vocabulary = options.no_repeat_ngram_size, len(rules.allowed)
    is_free = ~ended & progress.forced.eq(PAD)
    has_room = beams.length + progress.owed < rules.max_length[articles, None]
    possible = rules.allowed & ~repeating_tokens(beams.tokens, size, vocabulary=vocabulary)
    possible &= (is_free & has_room)[..., None]
    possible &= rules.allowed_after_entity[articles, None] | (beams.marks[..., -1:] == UNMARKED)
    spelled = rules.slots.select(articles).completions(beams.tokens, progress.unused)
    possible.scatter_(-1, spelled, False)
    # With no other way on, a hypothesis may always open a slot or end, so there is always a result.
    may_end = (beams.length >= rules.min_length) | ~possible.any(-1)
    is_in_debt = (progress.owed > 0) & rules.is_last_half
    possible[..., rules.end] = is_free & may_end & ~is_in_debt
    possible.scatter_(-1, progress.forced[..., None], ~ended[..., None])
    possible[..., PAD] = ended
    return possible


def _best_extensions(
    beams: Beams, candidates: _Candidates, ended: Tensor, rules: Rules, options: SearchOptions
) -> tuple[Beams, Tensor]:
    """The new beams, and the hypothesis that each one extends."""
    length = beams.length + ~ended
    totals = beams.total[..., None] + candidates.scores
    # Without the debt, putting an entity off would always look cheaper than writing it.
    ranking = (totals - rules.debt * candidates.unused) / length_penalty(length, options)[..., None]
    best = ranking.flatten(1).topk(min(options.beam, ranking[0].numel())).indices
    rows = torch.arange(len(best), device=best.device)[:, None]
    parents, total = best // totals.size(-1), totals.flatten(1)[rows, best]

    def extended(old: Tensor, new: Tensor, nothing: int) -> Tensor:
        chosen = new.flatten(1)[rows, best].masked_fill(total.isinf(), nothing)
        return torch.cat([old[rows, parents], chosen[..., None]], dim=-1)

    extensions = Beams(
        tokens=extended(beams.tokens, candidates.tokens, PAD),
        scores=extended(beams.scores, candidates.scores, 0),
        marks=extended(beams.marks, candidates.marks, UNMARKED),
        total=total,
        length=length[rows, parents],
    )
    return extensions, parents
