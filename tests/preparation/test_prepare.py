import json

import pytest

from fairseq_procsumm.annotation.bert_tagger import BertTagger
from fairseq_procsumm.data.prepared import PreparedFolder
from fairseq_procsumm.errors import InputError
from fairseq_procsumm.preparation import articles
from tests.support.corpora import HEADLINES, PROCEDURES, write_json_lines, write_lines

RECORDS = [{"text": f"Rain {n} fell on Oslo.", "summary": f"Flood {n} in Lima"} for n in range(6)]


@pytest.fixture
def prepare(procsumm, tmp_path, tagger):
    def call(*flags, records=RECORDS, **options):
        train = write_json_lines(tmp_path / "train.jsonl", records)
        files = ("--train", train, "--destdir", tmp_path / "data", "--ner-model", tagger)
        return procsumm("prepare", "--task", HEADLINES, *files, *flags, **options)

    return call


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_found_entities_are_kept_apart_by_where_they_were_found(prepare, tmp_path):
    given = {**RECORDS[0], "entities": [{"text": "Rain", "type": "MISC"}], "url": "kept"}
    prepare("--test", write_json_lines(tmp_path / "test.jsonl", [RECORDS[0], given]))
    folder = PreparedFolder(tmp_path / "data", task=HEADLINES)
    in_summary = {"record": RECORDS[0], "summary_entities": [["Lima", "LOC"]]}
    assert folder.split("train")[0] == in_summary
    assert folder.split("test")[0] == {**in_summary, "text_entities": [["Oslo", "LOC"]]}
    assert folder.split("test")[1] == {"record": given}


def test_an_interrupted_run_resumes_without_tagging_again(prepare, tmp_path, monkeypatch):
    tagged, tag = [], BertTagger.__call__

    def tag_until_interrupted(self, texts):
        tagged.append(texts)
        if len(tagged) == 3:
            raise KeyboardInterrupt
        return tag(self, texts)

    monkeypatch.setattr(articles, "_CHUNK_RECORDS", 2)
    monkeypatch.setattr(BertTagger, "__call__", tag_until_interrupted)
    assert prepare(check=False).code == 130
    assert not (tmp_path / "data").exists()
    prepare()
    assert tagged[3:] == [["Flood 4 in Lima", "Flood 5 in Lima"]]
    assert not (tmp_path / "data.partial").exists()
    resumed = contents(tmp_path / "data")
    prepare("--overwrite")
    assert contents(tmp_path / "data") == resumed


def test_nothing_is_replaced_unasked_or_by_a_failed_run(prepare, tmp_path):
    prepare()
    before = contents(tmp_path / "data")
    assert "pass --overwrite" in prepare(check=False).err
    failed = prepare("--overwrite", records=[*RECORDS, {"text": "x"}], check=False)
    assert failed.code == 2
    assert 'train.jsonl, line 7: a training record needs a "summary"' in failed.err
    empty = [{"text": " ", "summary": "x"}]
    assert "is empty" in prepare("--overwrite", records=empty, check=False).err
    assert contents(tmp_path / "data") == before
    write_lines(tmp_path / "data" / "notes.txt", ["mine"])
    assert "would delete" in prepare("--overwrite", check=False).err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--bart", "x"], "--bart does not apply"),
        (["--vocab-from", "x", "--vocab-size", "9"], "cannot be combined"),
        (["--test", "absent.jsonl"], "absent.jsonl: No such file"),
        (["--vocab-size", "3"], "cannot learn a vocabulary"),
    ],
)
def test_bad_options_exit_with_one_message(prepare, flags, message):
    result = prepare(*flags, check=False)
    assert (result.code, result.err.count("\n")) == (2, 1)
    assert message in result.err


def test_an_entity_that_its_summary_lacks_is_counted(prepare):
    records = [{**record, "entities": ["lima"]} for record in RECORDS]
    assert "6 training entities are not in their summary" in prepare(records=records).err


def test_procedures_come_from_aligned_files(procsumm, bart, tmp_path):
    source = write_lines(tmp_path / "in.txt", ["Boil.\tPour."])
    target = write_lines(tmp_path / "out.txt", ["Make tea."])
    files = ("--train", source, target, "--destdir", tmp_path / "data", "--bart", bart)
    procsumm("prepare", "--task", PROCEDURES, *files, "--tracker", "none")
    row = PreparedFolder(tmp_path / "data", task=PROCEDURES).split("train")[0]
    steps = [{"text": "Boil."}, {"text": "Pour."}]
    assert row["record"] == {"id": 1, "summary": "Make tea.", "steps": steps}


def test_a_changed_or_later_folder_is_refused(prepare, tmp_path):
    prepare()
    data = tmp_path / "data"
    write_lines(data / "train.jsonl", ["{}"])
    with pytest.raises(InputError, match="changed or cut short"):
        PreparedFolder(data, task=HEADLINES).split("train")
    (data / "manifest.json").write_text(json.dumps({"format_version": 2}))
    with pytest.raises(InputError, match="format 2; upgrade"):
        PreparedFolder(data, task=HEADLINES)
