from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_procsumm.data.dictionary import TextDictionary
from fairseq_procsumm.data.entity_table import EntityTable
from fairseq_procsumm.data.tokenizers import PAD, BartTokenizer
from fairseq_procsumm.records import Entity
from tests.support.batchers import article_batcher


def halves(summary, *names, batcher=None):
    """What each decoder reads and is to predict."""
    batcher = batcher or article_batcher("word")
    teacher = batcher.teacher([summary], [tuple(Entity(name, "LOC") for name in names)])
    return [
        " ".join(batcher.tokenizer.pieces[i].lstrip("▁") for i in row.tolist() if i != PAD)
        for side in ("left", "right")
        for row in (teacher[side]["inputs"][0], teacher[side]["targets"][0])
    ]


def test_a_summary_is_split_at_the_first_entity_that_it_holds():
    assert halves("Floods in Cape Town close airport", "Oslo", "Cape Town") == [
        "Town Cape in Floods",
        "in Floods <s>",
        "<s> Floods in Cape Town close airport",
        "close airport </s>",
    ]


def test_without_an_entity_mid_stands_in_the_middle():
    assert halves("Floods close airport") == [
        "[MID] Floods",
        "Floods <s>",
        "<s> Floods [MID] close airport",
        "close airport </s>",
    ]


def test_the_decoders_read_a_seen_entity_in_place_of_an_unknown_word():
    assert halves("Floods in Tromsø", "Tromsø")[0] == "Oslo in Floods"


def test_an_over_long_summary_keeps_the_words_near_its_entity():
    short = replace(article_batcher("word"), max_summary_tokens=2)
    assert halves("Floods in Oslo close airport", "Oslo", batcher=short)[1::2] == [
        "in <s>",
        "close </s>",
    ]


def test_an_unseen_entity_borrows_the_features_of_its_type():
    counts = {("Oslo", "LOC"): 3, ("Acme", "ORG"): 1, ("ACME", "ORG"): 1, ("Rare", "LOC"): 1}
    table = EntityTable.from_counts(Counter(counts), max_size=10)
    oslo, acme = table.rows([Entity("the OSLO"), Entity("acme")])
    assert (oslo, acme, len(table)) == (2, 3, 4)
    assert table.rows([Entity("Rare", "LOC"), Entity("New", "ORG")]) == [oslo, acme]
    assert table.rows([Entity("Nobody", "PER")]) == [table.UNKNOWN_ROW]
    assert table.rows([]) == [table.MID_ROW]


@pytest.fixture(scope="module", params=["bpe", "word", "bart"])
def dictionary(request, bart):
    if request.param == "bart":
        return TextDictionary(BartTokenizer.from_pretrained(str(bart)))
    return TextDictionary(article_batcher(request.param).tokenizer)


@given(st.lists(st.text() | st.sampled_from(["</s>", "<pad>", "▁", " Oslo", "m²"])).map("".join))
def test_any_text_passes_through_the_dictionary(dictionary, text):
    assert dictionary.text(dictionary.encode_line(text).tolist()) == text.strip(" ")
    assert len(dictionary.string(dictionary.encode_line(text)).splitlines()) <= 1
