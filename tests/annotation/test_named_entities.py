import pytest

from fairseq_procsumm.annotation.bert_tagger import Span, join_tags
from fairseq_procsumm.annotation.named_entities import (
    CASED_MODEL,
    UNCASED_MODEL,
    EntityFinder,
    mention_at,
    model_for,
)
from fairseq_procsumm.errors import InputError
from fairseq_procsumm.records import Entity

OSLO, CAPE_TOWN = Entity("Oslo", "LOC"), Entity("Cape Town", "LOC")


def test_entities_come_most_frequent_first(tagger):
    texts = ["Cape  Town, Quillon and Oslo met in Oslo.", "", "nothing here"]
    assert EntityFinder(str(tagger))(texts) == [(OSLO, CAPE_TOWN, Entity("Quillon", "ORG")), (), ()]


def test_a_long_text_is_tagged_whole_wherever_its_windows_end(tagger):
    texts = [f"{'x ' * shift}{'Cape Town and Oslo abc ' * 150}" for shift in range(9)]
    assert EntityFinder(str(tagger)).mentions(texts) == [[CAPE_TOWN, OSLO] * 150] * 9


def test_tags_are_joined_into_spans():
    tags = [(0, 1, "B-LOC"), (1, 2, "B-LOC"), (3, 5, "B-LOC"), (6, 7, "I-PER"), (8, 9, "O")]
    assert join_tags(Span(*tag) for tag in tags) == [(0, 2, "LOC"), (3, 5, "LOC"), (6, 7, "PER")]


@pytest.mark.parametrize(
    ("marked", "name"),
    [
        ("the [u.s]. said", "u.s."),
        ("[acme corp]. said", "acme corp."),
        ("They met in [Oslo]. Then", "Oslo"),
        ("[(Oslo ,] he said", "Oslo"),
        ("in [UNK] city", None),
        ("in <[unk]> city", None),
        ("on [##] may", None),
    ],
)
def test_a_span_becomes_a_name(marked, name):
    text = marked.replace("[", "").replace("]", "")
    mention = mention_at(text, marked.index("["), marked.index("]") - 1, "loc")
    assert mention == (name and Entity(name, "LOC"))


def test_lower_cased_text_gets_the_uncased_model():
    assert model_for("oslo hosts UNK talks") == UNCASED_MODEL
    assert model_for("Oslo hosts talks") == CASED_MODEL


def test_a_missing_model_is_named(tmp_path):
    with pytest.raises(InputError, match="cannot load"):
        EntityFinder(str(tmp_path))(["Oslo"])
