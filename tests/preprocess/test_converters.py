import gzip

import pytest

from fairseq_procsumm.errors import InputError
from fairseq_procsumm.records import Article, Procedure, State, read_records
from preprocess import duc2004, gigaword, psystory
from tests.support.corpora import write_json_lines, write_lines


def story(name):
    return {
        "title": f"id-{name}",
        "text": [f"{name} fed the cat.", "It slept."],
        "summary": "The cat ate.",
        "se_e": [[0, ["Ida", "cat", "bowl"]]],
        "e_scb": [[0, ["cat", "Ida"], ["hungry", "calm"]]],
        "e_sca": [[0, ["Ida", "cat", "cat"], ["glad", "full", "sleepy"]]],
    }


def test_psystory_pairs_states_with_their_own_entities():
    procedure = psystory.story(story("Ida"))
    assert (procedure.id, procedure.title) == ("id-Ida", None)
    assert procedure.steps[0].states == (
        State("Ida", "calm", "glad"),
        State("cat", "hungry", "full"),
        State("cat", "", "sleepy"),
        State("bowl"),
    )
    assert procedure.steps[1].states == ()


@pytest.mark.parametrize(
    ("keep", "count", "report"),
    [(False, 2, "after removing 1 that"), (True, 3, "overlap of valid and train: 1 ")],
)
def test_psystory_finds_valid_inside_train(tmp_path, capsys, keep, count, report):
    for split, names in {"train": "ABC", "val": "C", "test": "D"}.items():
        write_json_lines(tmp_path / f"{split}.json", map(story, names))
    psystory.convert(tmp_path, tmp_path / "out", keep_overlap=keep)
    assert len(list(read_records(tmp_path / "out/train.jsonl", Procedure))) == count
    assert report in capsys.readouterr().out


def test_gigaword_as_distributed(tmp_path, capsys):
    write_lines(tmp_path / "train/train.title.txt", ["<unk> wins", "", "rain"])
    (tmp_path / "train/train.article.txt.gz").write_bytes(
        gzip.compress(b"<unk> won .\nx\nit rained\n")
    )
    write_lines(tmp_path / "Giga/input.txt", ["UNK", "it rained"])
    write_lines(tmp_path / "Giga/task1_ref0.txt", ["noise", "rain"])
    gigaword.convert(tmp_path, tmp_path / "out")
    train, test = (
        list(read_records(tmp_path / f"out/{s}.jsonl", Article)) for s in ("train", "test")
    )
    assert train == [
        Article("UNK won .", "train-1", "UNK wins"),
        Article("it rained", "train-3", "rain"),
    ]
    assert [article.text for article in test] == ["UNK", "it rained"]
    assert "overlap of test and train: 1 " in capsys.readouterr().out


def test_a_corpus_that_fails_writes_no_split(tmp_path):
    for name, lines in {"test.source": "a", "test.target": "x", "train.source": "ab"}.items():
        write_lines(tmp_path / name, lines)
    write_lines(tmp_path / "train.target", "x")
    with pytest.raises(InputError, match="has 2 lines but"):
        gigaword.convert(tmp_path, tmp_path / "out")
    assert list((tmp_path / "out").iterdir()) == []


def test_duc_keeps_four_references_and_meets_gigawords_masked_digits(tmp_path, capsys):
    write_lines(tmp_path / "DUC2004/input.txt", ["12 ships sank"])
    for number in range(4):
        write_lines(tmp_path / f"DUC2004/task1_ref{number}.txt", [f"reference {number}"])
    train = write_json_lines(tmp_path / "train.jsonl", [{"text": "## ships sank"}])
    duc2004.convert(tmp_path, tmp_path / "out", train=train)
    (article,) = read_records(tmp_path / "out/test.jsonl", Article)
    assert article.extra["references"] == [f"reference {number}" for number in range(4)]
    assert capsys.readouterr().out.endswith(": 1 distinct inputs\n")
