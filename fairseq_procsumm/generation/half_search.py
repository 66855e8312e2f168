"""Beam search in one direction, from hypotheses that already hold some tokens."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import torch
from torch import Tensor

from fairseq_procsumm.data.tokenizers import PAD
from fairseq_procsumm.generation.options import SearchOptions
from fairseq_procsumm.generation.slots import UNMARKED, Slots

_BLOCK = 64


class Reader(Protocol):
    """A decoder that has read the hypotheses so far."""

    def logits(self) -> Tensor:
        """(open hypotheses, vocabulary), article by article. The search writes over it."""

    def advance(self, articles: Tensor, parents: Tensor, tokens: Tensor) -> None:
        """Keep these articles; in each, let hypothesis `parents[n]` go on with `tokens[n]`.

        One whose token is PAD has ended, and costs no more work.
        """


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
    forbidden: Tensor  # (articles, vocabulary): -inf for what is no word, otherwise 0
    forbidden_after_entity: Tensor  # the same shape
    min_length: int  # before the end symbol may come, in `Beams.length`
    max_length: Tensor  # (articles,): from this length on, only entities and the end may come
    slots: Slots
    is_last_half: bool  # which may end only when every slot is used
    debt: float  # what each unused slot costs a hypothesis while the search runs, in nats
    opens_with_entity: Tensor | None = None  # (articles,): the first slot comes before all else


class _Candidates(NamedTuple):
    """Each is (articles, hypotheses, candidates)."""

    tokens: Tensor
    scores: Tensor
    marks: Tensor
    unused: Tensor  # how many slots are left afterwards


def length_penalty(length: Tensor, options: SearchOptions) -> Tensor:
    return length.float() ** (0.0 if options.unnormalized else options.lenpen)


def repeating_tokens(tokens: Tensor, size: int) -> Tensor:
    """(..., any): the next tokens that would complete an n-gram a second time; PAD fills."""
    if not 0 < size <= tokens.size(-1):
        return tokens[..., :0]
    ngrams = tokens.unfold(-1, size, 1)
    latest = tokens[..., None, tokens.size(-1) - size + 1 :]
    return ngrams[..., -1].where((ngrams[..., :-1] == latest).all(-1), PAD)


def likeliest(scores: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """As `topk`, which is several times slower than first finding the best blocks."""
    blocks = scores.size(-1) // _BLOCK
    if blocks <= count:
        return scores.topk(min(count, scores.size(-1)))
    columns = torch.arange(scores.size(-1), device=scores.device)
    best = scores[..., : blocks * _BLOCK].unflatten(-1, (blocks, -1)).amax(-1).topk(count).indices
    inside = (best[..., None] * _BLOCK + columns[:_BLOCK]).flatten(-2)
    kept = torch.cat([inside, columns[blocks * _BLOCK :].expand(*best.shape[:-1], -1)], dim=-1)
    values, places = scores.gather(-1, kept).topk(count)
    return values, kept.gather(-1, places)


def search_half(beams: Beams, reader: Reader, rules: Rules, options: SearchOptions) -> list[Beams]:
    """Extend until every hypothesis has ended; return each article's, best first.

    Ended hypotheses keep competing for their places.
    """
    results: dict[int, Beams] = {}
    articles = torch.arange(len(beams.total), device=beams.total.device)
    ended = beams.total.isinf()
    while len(articles):
        logits = reader.logits().float().contiguous()
        logits = logits if options.temperature == 1 else logits / options.temperature
        lprobs = torch.log_softmax(logits, -1, out=logits).nan_to_num_(nan=-1e9, neginf=-1e9)
        candidates = _candidates(beams, lprobs, ended, articles, rules, options)
        if rules.opens_with_entity is not None and beams.tokens.size(-1) == 1:
            is_early = rules.opens_with_entity[:, None, None] & (candidates.marks != 1)
            candidates.scores.masked_fill_(is_early, -torch.inf)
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
            reader.advance(going, parents[going], beams.tokens[..., -1].masked_fill(ended, PAD))
    return [results[article] for article in range(len(results))]


def _candidates(
    beams: Beams,
    lprobs: Tensor,
    ended: Tensor,
    articles: Tensor,
    rules: Rules,
    options: SearchOptions,
) -> _Candidates:
    """For each hypothesis: the end, what is forced, each unused entity, and its likeliest words.

    lprobs: (open hypotheses, vocabulary). An ended one is forced to go on with PAD, for free.
    """
    slots = rules.slots.select(articles)
    progress, is_open = slots.progress(beams.marks), ~ended
    forced, last_marks = progress.forced.masked_fill(ended, PAD)[..., None], beams.marks[..., -1:]
    is_free = is_open[..., None] & forced.eq(PAD)
    firsts = slots.pieces[:, None, :, 0].expand_as(progress.unused)
    special = torch.cat([torch.full_like(forced, rules.end), forced, firsts], dim=-1)

    def spread(values: Tensor) -> Tensor:
        return values.new_zeros(*ended.shape, values.size(-1)).index_put_((is_open,), values)

    special_scores = spread(lprobs.gather(-1, special[is_open]))
    repeats = repeating_tokens(beams.tokens, options.no_repeat_ngram_size)
    banned = torch.cat([repeats, slots.completions(beams.tokens, progress.unused)], dim=-1)
    owners = articles[:, None].expand_as(ended)[is_open]
    after_entity = (last_marks[is_open] != UNMARKED).nonzero()[:, 0]
    # In place, since nothing else here is as large as the vocabulary.
    lprobs += rules.forbidden[owners] if rules.forbidden.stride(0) else rules.forbidden[0]
    if rules.forbidden_after_entity is not rules.forbidden:
        lprobs.index_add_(0, after_entity, rules.forbidden_after_entity[owners[after_entity]])
    lprobs.scatter_(-1, banned[is_open], -torch.inf)
    scores, tokens = map(spread, likeliest(lprobs, options.beam))
    has_room = beams.length + progress.owed < rules.max_length[articles, None]
    scores = scores.where(is_free & has_room[..., None], -torch.inf)

    # With no other way on, a hypothesis may always open a slot or end, so there is always a result.
    may_end = (beams.length >= rules.min_length) | scores[..., 0].isinf()
    may_end &= (progress.owed == 0) | (not rules.is_last_half)
    possible = [is_free & may_end[..., None], ~is_free, is_free & progress.unused]
    special_scores = special_scores.where(torch.cat(possible, dim=-1), -torch.inf)

    numbers = torch.arange(1, firsts.size(-1) + 1, device=firsts.device).expand_as(firsts)
    unmarked = torch.full_like(tokens, UNMARKED)
    opens = torch.cat([unmarked[..., :1], unmarked[..., :1], numbers, unmarked], dim=-1)
    marks = torch.cat([unmarked[..., :1], last_marks * forced.ne(PAD), numbers, unmarked], dim=-1)
    return _Candidates(
        tokens=torch.cat([special, tokens], dim=-1),
        scores=torch.cat([special_scores, scores], dim=-1),
        marks=marks,
        unused=progress.unused.sum(-1, keepdim=True) - opens.ne(UNMARKED).long(),
    )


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
