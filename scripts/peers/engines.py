"""What the speed benchmark times. Each engine loads once, and then maps records to summaries.

All of them tokenize, sort by length, search and detokenize inside the timed call. Each imports
only its own library, so that peak memory can be compared.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from fairseq_procsumm.data.tokenizers import BOS, EOS, BartTokenizer, SentencePieceTokenizer
from fairseq_procsumm.records import Article, Procedure

BEAM = 4
STEP_LENGTHS, HEADLINE_LENGTHS = (5, 40), (1, 30)  # in tokens, without BART's <s>
_BATCH = 32

Engine = Callable[[list[Any]], list[str]]


def _sources(procedures: list[Procedure], tokenizer: BartTokenizer) -> list[list[int]]:
    encode = tokenizer.encode
    return [
        [BOS, *([*encode(each.title), EOS] if each.title else []), *encode(step.text)[:512], EOS]
        for each in procedures
        for step in each.steps
    ]


def _batches(rows: list[Any], key: Callable[[Any], int] = len) -> Iterator[list[Any]]:
    rows = sorted(rows, key=key, reverse=True)  # as fairseq's LSTM needs them
    return (rows[start : start + _BATCH] for start in range(0, len(rows), _BATCH))


def _tokenizer(work: Path) -> BartTokenizer:
    return BartTokenizer.from_pretrained(str(work / "transformers"))


def _text(tokenizer: BartTokenizer, tokens: list[int]) -> str:
    return tokenizer.decode([token for token in tokens if token > EOS])


def esgs(work: Path, *, exact: bool = False, bare: bool = False) -> Engine:
    from fairseq_procsumm import ProcedureSummarizer

    summarizer = ProcedureSummarizer.load(beam=BEAM, exact=exact, check=False, device="cpu")

    def run(procedures: list[Procedure]) -> list[str]:
        if bare:
            procedures = [
                replace(each, steps=tuple(replace(step, states=None) for step in each.steps))
                for each in procedures
            ]
        return [step.summary or "" for each in summarizer(procedures) for step in each.steps]

    return run


def _stock_search(checkpoint: Path, data: Path, **search: Any) -> tuple[Any, Callable[..., Any]]:
    """The dictionary, and a function from a batch of token lists to the best of each."""
    import torch
    from fairseq import checkpoint_utils
    from fairseq.data.data_utils import collate_tokens
    from fairseq.dataclass.configs import GenerationConfig

    models, cfg, task = checkpoint_utils.load_model_ensemble_and_task(
        [str(checkpoint)], {"data": str(data)}
    )
    models[0].prepare_for_inference_(cfg)
    generator = task.build_generator(models, GenerationConfig(beam=BEAM, **search))
    # Otherwise constraints that are unmet at the length limit fail an assertion.
    generator.search.stop_on_max_len = True

    def best(rows: list[list[int]], **options: Any) -> list[list[int]]:
        tokens = collate_tokens(list(map(torch.tensor, rows)), pad_idx=1, left_pad=True)
        sources = {"src_tokens": tokens, "src_lengths": torch.tensor(list(map(len, rows)))}
        found = task.inference_step(generator, models, {"net_input": sources}, **options)
        return [ranked[0]["tokens"].tolist() if ranked else [] for ranked in found]

    return task.source_dictionary, best


def fairseq_bart(work: Path) -> Engine:
    import torch

    shortest, longest = (length + 1 for length in STEP_LENGTHS)
    folder, tokenizer = work / "fairseq", _tokenizer(work)
    _, best = _stock_search(folder / "model.pt", folder, min_len=shortest, max_len_b=longest)
    return lambda procedures: [
        _text(tokenizer, tokens)
        for rows in _batches(_sources(procedures, tokenizer))
        for tokens in best(rows, prefix_tokens=torch.full((len(rows), 1), BOS))
    ]


def transformers_bart(work: Path) -> Engine:
    from transformers import AutoTokenizer, BartForConditionalGeneration

    folder, tokenizer = work / "transformers", _tokenizer(work)
    model: Any = BartForConditionalGeneration.from_pretrained(folder)
    pad = partial(AutoTokenizer.from_pretrained(folder).pad, return_tensors="pt")
    search = {"min_new_tokens": STEP_LENGTHS[0] + 1, "max_new_tokens": STEP_LENGTHS[1] + 2}
    search |= {"num_beams": BEAM, "no_repeat_ngram_size": 0, "early_stopping": True}
    return lambda procedures: [
        _text(tokenizer, tokens)
        for rows in _batches(_sources(procedures, tokenizer))
        for tokens in model.generate(**pad({"input_ids": rows}), **search).tolist()
    ]


def ctranslate2_bart(work: Path, *, precision: str) -> Engine:
    import ctranslate2
    import torch

    tokenizer, threads = _tokenizer(work), torch.get_num_threads()
    ids = {piece: token for token, piece in enumerate(tokenizer.pieces)}
    model = ctranslate2.Translator(
        str(work / "ctranslate2"), compute_type=precision, intra_threads=threads
    )

    def run(procedures: list[Procedure]) -> list[str]:
        rows = [[tokenizer.pieces[t] for t in row] for row in _sources(procedures, tokenizer)]
        found = model.translate_batch(
            rows,
            target_prefix=[["<s>"]] * len(rows),
            max_batch_size=_BATCH,
            beam_size=BEAM,
            min_decoding_length=STEP_LENGTHS[0] + 1,
            max_decoding_length=STEP_LENGTHS[1] + 1,
        )
        return [_text(tokenizer, [ids[piece] for piece in each.hypotheses[0]]) for each in found]

    return run


def headline_writer(work: Path, *, lstm: Path | None = None) -> Engine:
    from fairseq_procsumm import HeadlineWriter

    writer = HeadlineWriter.load(
        lstm, beam=BEAM, check=False, device="cpu", decoding={"max_len_b": HEADLINE_LENGTHS[1]}
    )
    return lambda articles: [each.summary or "" for each in writer(articles)]


def fairseq_constraints(work: Path) -> Engine:
    import torch
    from fairseq.token_generation_constraints import pack_constraints

    folder, tokenizer = work / "fairseq-headlines", _tokenizer(work)
    search = {"constraints": "unordered", "max_len_b": HEADLINE_LENGTHS[1] + 1}
    _, best = _stock_search(folder / "model.pt", folder, **search)

    def run(batch: list[Article]) -> list[list[int]]:
        encode = tokenizer.encode
        entities = [[torch.tensor(encode(e.text)) for e in each.entities or ()] for each in batch]
        rows = [[BOS, EOS, *encode(each.text), EOS] for each in batch]
        return best(rows, constraints=pack_constraints(entities))

    return lambda articles: [
        _text(tokenizer, tokens)
        for batch in _batches(articles, key=lambda each: len(each.text))
        for tokens in run(batch)
    ]


def fairseq_lstm(work: Path, *, folder: Path) -> Engine:
    """folder: the one that stock_lstm.sh trained into."""
    tokenizer = SentencePieceTokenizer((folder / "sentencepiece.model").read_bytes())
    dictionary, best = _stock_search(
        folder / "checkpoint_last.pt", folder / "train-data", max_len_b=HEADLINE_LENGTHS[1]
    )
    ids = [dictionary.index(piece) for piece in tokenizer.pieces]
    return lambda articles: [
        "".join(dictionary[token] for token in tokens[:-1]).replace("▁", " ")
        for rows in _batches([[*(ids[t] for t in tokenizer.encode(a.text)), EOS] for a in articles])
        for tokens in best(rows)
    ]
