import json

import pytest

from tests.support.corpora import write_json_lines, write_lines

REFERENCES = ["rain hits Oslo", "sun", "wind drops"]
OUTPUTS = ["rain hits Lima", "", "wind drops"]
ROUGE1 = round(100 * (2 / 3 + 0 + 1) / 3, 4)
LOG = [
    "2026-01-01 10:00:00 | INFO | fairseq_cli.generate | loading",
    *("S-2\tc", "T-2\twind drops", "H-2\t-1\twi nd", "D-2\t-1\twind drops", "D-2\t-2\tsecond"),
    *("S-0\ta", "T-0\train hits Oslo", "D-0\t-1\train hits Lima", "P-0\t-1 -1"),
    *("S-1\tb", "T-1\tsun", "D-1\t-1\t"),
]
FORMS = {
    "lines": "\n".join(OUTPUTS),
    "saved on Windows": "\ufeff" + "\r\n".join([*OUTPUTS, "", ""]),
    "log": "\n".join(LOG),
    "articles": "\n".join(json.dumps({"text": "x", "summary": text}) for text in OUTPUTS),
    "steps": json.dumps({"summary": "z", "steps": [{"text": "x", "summary": s} for s in OUTPUTS]}),
    "wholes": "\n".join(json.dumps({"steps": ["x"], "summary": text}) for text in OUTPUTS),
}


@pytest.fixture
def score(procsumm, tmp_path):
    def call(hypotheses, *flags, references=REFERENCES, check=True):
        (tmp_path / "hyp").write_bytes(hypotheses.encode())
        files = ("--hyp", tmp_path / "hyp", "--ref", write_lines(tmp_path / "ref", references))
        result = procsumm("score", *files, "--format", "json", *flags, check=check)
        assert result.code == (0 if check else 2)
        return json.loads(result.out) if check else result.err

    return call


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_file_gives_the_same_score(score, form):
    scores = score(FORMS[form])
    assert (scores["rouge1"], scores["count"]) == (ROUGE1, 3)
    assert scores == score(FORMS["lines"])
    assert {"rouge2", "rougeL", "bleu", "signature"} < set(scores)
    assert "rougeLsum" not in scores


def test_a_log_also_gives_the_references(score):
    assert score(FORMS["log"], references=LOG)["rouge1"] == ROUGE1


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (OUTPUTS[::2], "hyp has 2 lines; "),
        ([*OUTPUTS, "", "more"], "ref has 3 lines"),
        (LOG[:10], "outputs for 2 of 3 ids, and none for id 1"),
        (LOG[6:], "hyp has 2 ids; "),
        (LOG + LOG, "id 2 comes twice"),
        (LOG[:1], "no outputs"),
        (['{"text": "x"}'], 'no record has a "summary"'),
        (['{"text": "x", "summary": "y"}', "{"], "line 2: not JSON"),
        (["word " * 3001, "b", "c"], "longer than 3,000 words"),
    ],
)
def test_files_that_cannot_be_scored(score, lines, message):
    assert message in score("\n".join(lines), check=False)


def test_procedures_with_both_views_need_a_choice(score):
    record = FORMS["steps"]
    assert "--view" in score(record, references=[record], check=False)
    assert score(record, "--view", "global", references=[record])["count"] == 1


def test_records_in_another_order_are_refused(score):
    lines = [json.dumps({"id": name, "text": "x", "summary": name}) for name in "ab"]
    assert "has the id 'a'" in score("\n".join(lines), references=lines[::-1], check=False)


def test_several_references_come_from_files_or_from_a_record(score, tmp_path):
    other = write_lines(tmp_path / "other", ["rain hits Lima", "x", "y"])
    from_files = score(FORMS["lines"], "--ref", other)
    pairs = zip(REFERENCES, ["rain hits Lima", "x", "y"], strict=True)
    records = [json.dumps({"text": "x", "references": pair}) for pair in pairs]
    assert from_files == score(FORMS["lines"], references=records)
    assert from_files["rouge1"] == pytest.approx(200 / 3, abs=1e-3)
    assert "nrefs:2" in from_files["signature"]


def test_each_preset_has_its_own_signature(score):
    presets = ["default", "duc2004", "lr-paper-gigaword", "lr-paper-duc2004"]
    signatures = [score(FORMS["lines"], "--preset", name)["signature"] for name in presets]
    assert len({signature.partition("|")[2] for signature in signatures}) == 4


def test_several_sentences_add_summary_level_rouge(score):
    assert score("Go on. Stop it.", references=["Stop it. Go on."])["rougeLsum"] == 100


def test_entity_metrics(score, tagger, lstm, tmp_path):
    source = write_json_lines(tmp_path / "source", [{"text": "Oslo 7", "entities": ["Oslo"]}] * 2)
    flags = ("--source", source, "--entities", tagger, "--train-data", lstm.data)
    scores = score("Oslo and Town\nLima 8", *flags, references=["Town, Town", "Oslo, Lima"])
    assert scores["guide_inclusion"] == 50
    assert scores["unsupported_numbers"] == 100
    assert scores["unsupported_entities"] == pytest.approx(200 / 3, abs=1e-3)
    assert (scores["entity_proportion"], scores["novel_entity_proportion"]) == (75, 50)


def test_bert_reo_of_identical_summaries(score, tagger):
    scores = score("\n".join(REFERENCES), "--bert-reo", tagger)
    # The stand-in's layer norm gives every 4-wide vector the length 2.
    assert [scores[name] for name in ("relevance", "extraness", "omission")] == [0, 2, 2]
