import json

import pytest

from fairseq_procsumm import HeadlineWriter
from fairseq_procsumm.documents.news import read_news
from fairseq_procsumm.errors import InputError
from tests.support.commands import run
from tests.support.corpora import example, write_json_lines, write_lines
from tests.support.marks import FAST

RECORDS = example("headlines", "test")
TEXT = RECORDS[0]["text"]


@pytest.mark.parametrize("name", ["guided_bart", "trained_lstm"])
def test_every_route_gives_fairseqs_headlines(request, name, procsumm, tagger, tmp_path):
    system = request.getfixturevalue(name)
    expected = system.generate("--beam 4 --max-len-b 200 --source-entities 1", FAST).best
    model = system.checkpoint
    if name == "guided_bart":
        procsumm("export", system.checkpoint, model := tmp_path / "model", "--precision", "fp32")
    file = write_json_lines(tmp_path / "in.jsonl", RECORDS)
    flags = ("--model", model, "--ner-model", tagger, "--no-check")
    assert procsumm("headline", "--input", file, *flags).out.splitlines() == expected
    writer = HeadlineWriter.load(model, ner_model=str(tagger), max_words=1)
    written = writer(TEXT, entities=["m²", "Tromsø"])
    assert "m²" in written.summary and "Tromsø" in written.summary
    assert "it has more than 1 words" in written.doubts


def test_line_n_answers_line_n(trained_lstm):
    flags = ["--model", str(trained_lstm.checkpoint), "--entity", "Oslo", "--format", "json"]
    result = run("procsumm headline", flags, stdin=f"\n{TEXT}\n \n{TEXT}\n")
    summaries = [json.loads(line)["summary"] for line in result.out.splitlines()]
    assert ["Oslo" in each for each in summaries] == [False, True, False, True]
    assert (summaries[0], result.err) == ("", "")


def test_bad_entities_are_refused_before_a_model_loads(procsumm):
    for entities, cause in (([" "], "an entity is empty"), ("abcdefghi", "the limit is 8")):
        flags = [word for each in entities for word in ("--entity", each)]
        assert cause in procsumm("headline", TEXT, *flags, "--model", "absent", check=False).err


def test_tables_and_records_keep_their_blank_rows(tmp_path):
    table = ["Text,Entities", 'a,"Oslo; Lima, Peru"', "", "b,"]
    records = ['{"text": "a", "entities": ["Oslo", "Lima, Peru"]}', "", '{"text": "b"}']
    one, other = (
        list(read_news(write_lines(tmp_path / name, lines)))
        for name, lines in (("in.csv", table), ("in", records))
    )
    assert one == other
    assert [each.text for each in one] == ["a", "", "b"]
    with pytest.raises(InputError, match="bad, line 3: not JSON"):
        list(read_news(write_lines(tmp_path / "bad", ["", records[0], "{"])))
    (tmp_path / "old.csv").write_bytes(b"text\ncaf\xe9\n")
    with pytest.raises(InputError, match=r"^[^ ]*old\.csv, line 2: not UTF-8"):
        list(read_news(tmp_path / "old.csv"))
