import random
import re

import pytest

from fairseq_procsumm.data.tokenizers import BartTokenizer
from fairseq_procsumm.records import Article, read_records
from preprocess.headline_style import Recaser, detokenized, unmasked
from preprocess.headlines import convert
from tests.support.corpora import write_lines

TEXT = "The port of Oslo will close for repairs, NATO said."


@pytest.mark.parametrize(
    ("tokenized", "plain"),
    [
        ("Oslo 's port is n't open , they said .", "Oslo's port isn't open, they said."),
        ("a `` big '' bill -lrb- $ ## million -rrb- .", 'a "big" bill ($## million).'),
        ("` Rain ' wins #-# today", "'Rain' wins #-# today"),
    ],
)
def test_detokenizing(tokenized, plain):
    assert detokenized(tokenized) == plain


def test_masked_numbers_agree_on_both_sides():
    text, headline = unmasked("## of #.# ships", "#.# ships", random.Random(0))
    assert re.fullmatch(r"\d\d of \d\.\d ships", text) and text.endswith(headline)
    text, headline = unmasked("# goals made it #-#", "it is #-#", random.Random(0))
    assert text[-3:] == headline[-3:]
    for unpaired in ("### ships", "## ships"):
        assert unmasked("## of ## ships", unpaired, random.Random(0)) is None


@pytest.mark.parametrize(
    "headline",
    [
        "NATO SAYS OSLO'S PORT WILL CLOSE.",
        "NATO Says Oslo’s Port Will Close",
        "nato says oslo's port will close",
        "NATO says Oslo's port will close",
    ],
)
def test_every_style_becomes_sentence_case(bart, headline):
    recaser = Recaser([TEXT], BartTokenizer.from_pretrained(str(bart)))
    assert recaser.headline(headline, TEXT) == "NATO says Oslo's port will close"


def test_no_corpus_trains_on_anothers_held_out_text(bart, tmp_path):
    def corpus(name, **splits):
        (folder := tmp_path / name).mkdir()
        for split, pairs in splits.items():
            for side, lines in zip(("source", "target"), zip(*pairs, strict=True), strict=True):
                write_lines(folder / f"{split}.{side}", lines)
        return folder

    held, other = ("Rain hit 12 towns.", "Rain hits towns"), [("snow fell .", "snow")]
    cased = corpus("cased", train=[(TEXT, "OSLO PORT TO CLOSE.")], valid=[held], test=[held])
    lowered = [("rain hit ## towns .", "rain hits towns"), ("ships left .", "an invented line")]
    folders = [cased, corpus("lowered", train=lowered, valid=other, test=other)]
    convert(folders, tmp_path / "out", bart=str(bart))
    (only,) = read_records(tmp_path / "out" / "train.jsonl", Article)
    assert (only.summary, [each.text for each in only.entities]) == ("Oslo port to close", ["Oslo"])
