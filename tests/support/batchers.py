"""Batchers with ordinary settings, for tests below the level of a command."""

from functools import cache

from fairseq_procsumm.data.article_batches import ArticleBatcher
from fairseq_procsumm.data.entity_table import EntityTable
from fairseq_procsumm.data.procedure_batches import ProcedureBatcher
from fairseq_procsumm.data.tokenizers import SentencePieceTokenizer
from fairseq_procsumm.records import Entity
from tests.support.corpora import example
from tests.support.tiny_models import POSITIONS


def procedure_batcher(tokenizer, **options):
    defaults = {
        "view": "step",
        "positions": POSITIONS,
        "max_step_tokens": 512,
        "max_procedure_tokens": 8192,
        "max_summary_tokens": 200,
        "with_neighbours": False,
        "pool_first": False,
        "entity_window": 8,
    }
    return ProcedureBatcher(tokenizer=tokenizer, **defaults | options)


@cache
def article_batcher(kind="bpe", size=200):
    records = example("headlines", "train")
    texts = [record[side] for record in records for side in ("text", "summary")]
    return ArticleBatcher(
        tokenizer=SentencePieceTokenizer.train(texts, kind=kind, max_size=size),
        entity_table=EntityTable([Entity("Oslo", "LOC"), Entity("Quillon", "ORG")]),
        max_source_tokens=50,
        max_summary_tokens=40,
        max_entities=3,
    )
