"""Beam search in one direction, from hypotheses that already hold some tokens."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from fairseq_procsumm.data.tokenizers import PAD
from fairseq_procsumm.generation.options import SearchOptions
from fairseq_procsumm.modules.recurrent import Attended, DecoderState


class Beams(NamedTuple):
    """Every part starts (articles, hypotheses). A hypothesis with a total of -inf is no more."""

    tokens: Tensor  # (..., positions), in the decoder's reading order; PAD before and after
    scores: Tensor  # (..., positions): the log-probability of each predicted token
    total: Tensor
    length: Tensor  # of the headline so far, start and end symbols included

    def ranking(self, options: SearchOptions) -> Tensor:
        return self.total / length_penalty(self.length, options)


@dataclass(frozen=True, kw_only=True)
class Rules:
    end: int
    allowed: Tensor  # (vocabulary,)
    allowed_first: Tensor  # (articles, vocabulary)
    min_length: int  # before the end symbol may come, in `Beams.length`
    max_length: Tensor  # (articles,): at this length only the end symbol may come


Read = Callable[[Tensor, DecoderState, Attended], DecoderState]
Predict = Callable[[DecoderState], Tensor]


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


def search_half(
    beams: Beams,
    state: DecoderState,
    attended: Attended,
    *,
    read: Read,
    predict: Predict,
    rules: Rules,
    options: SearchOptions,
) -> list[Beams]:
    """Extend until every hypothesis has ended; return each article's, best first.

    `state` has read all of `beams.tokens`. Ended hypotheses keep competing for their places.
    """
    results: dict[int, Beams] = {}
    articles = torch.arange(len(beams.total), device=beams.total.device)
    ended = beams.total.isinf()
    allowed = rules.allowed & rules.allowed_first[:, None]
    while len(articles):
        lprobs = (predict(state).float() / options.temperature).log_softmax(-1)
        possible = _possible(beams, ended, allowed, rules.max_length[articles], rules, options)
        lprobs[..., PAD] = 0.0  # what an ended hypothesis goes on with
        lprobs = lprobs.nan_to_num(nan=-1e9, neginf=-1e9).masked_fill(~possible, -torch.inf)
        beams, parents = _best_extensions(beams, lprobs, ended, options)
        last = beams.tokens[..., -1]
        ended = last.eq(rules.end) | last.eq(PAD) | beams.total.isinf()

        done = ended.all(1)
        for row in done.nonzero()[:, 0].tolist():
            results[int(articles[row])] = Beams(*(part[row] for part in beams))
        going = (~done).nonzero()[:, 0]
        state = DecoderState(*(part[going[:, None], parents[going]] for part in state))
        if done.any():
            beams = Beams(*(part[going] for part in beams))
            articles, ended, attended = articles[going], ended[going], attended.select(going)
        if len(articles):
            state = read(beams.tokens[..., -1], state, attended)
        allowed = rules.allowed
    return [results[article] for article in range(len(results))]


def _possible(
    beams: Beams,
    ended: Tensor,
    allowed: Tensor,
    max_length: Tensor,
    rules: Rules,
    options: SearchOptions,
) -> Tensor:
    size = options.no_repeat_ngram_size
    possible = allowed & ~repeating_tokens(beams.tokens, size, vocabulary=allowed.size(-1))
    possible &= (~ended & (beams.length < max_length[:, None]))[..., None]
    # A hypothesis with no other way on may always end, so there is always a result.
    possible[..., rules.end] = ~ended & ((beams.length >= rules.min_length) | ~possible.any(-1))
    possible[..., PAD] = ended
    return possible


def _best_extensions(
    beams: Beams, lprobs: Tensor, ended: Tensor, options: SearchOptions
) -> tuple[Beams, Tensor]:
    """The new beams, and the hypothesis that each one extends."""
    lprobs, tokens = lprobs.topk(min(options.beam, lprobs.size(-1)))
    length = beams.length + ~ended
    totals = beams.total[..., None] + lprobs
    ranking = (totals / length_penalty(length, options)[..., None]).flatten(1)
    best = ranking.topk(min(options.beam, ranking.size(1))).indices
    rows = torch.arange(len(best), device=best.device)[:, None]
    parents = best // lprobs.size(-1)

    def chosen(candidates: Tensor) -> Tensor:
        return candidates.flatten(1)[rows, best]

    extended = Beams(
        tokens=torch.cat([beams.tokens[rows, parents], chosen(tokens)[..., None]], dim=-1),
        scores=torch.cat([beams.scores[rows, parents], chosen(lprobs)[..., None]], dim=-1),
        total=chosen(totals),
        length=length[rows, parents],
    )
    return extended, parents
