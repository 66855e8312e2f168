import csv
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_procsumm.errors import InputError
from fairseq_procsumm.records import Procedure, read_records
from preprocess import wikihow
from preprocess.wikihow_csv import read_methods
from tests.support.corpora import write_json_lines, write_lines

ALL = ["headline", "title", "text"]
SEP = ["overview", "headline", "text", "sectionLabel", "title"]
sentences = st.lists(
    st.sampled_from(["Stir well.", "Add salt, oil, etc., and 1,000 peas.", 'Say "go!", then run.']),
    min_size=1,
    max_size=3,
).map(" ".join)
endings = st.sampled_from(["", "\n\n", ";\n", " (see above)"])


def write_csv(path, rows, encoding="utf-8"):
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file).writerows(rows)
    return path


@given(st.lists(st.tuples(sentences, endings), min_size=1, max_size=4))
def test_joined_steps_are_split_rightly_or_not_at_all(tmp_path, steps):
    headline = ",".join(f"\nDo {number}, please." for number in range(len(steps)))
    text = ",".join(f" {body}{ending}" for body, ending in steps)
    (method,) = read_methods(write_csv(tmp_path / "all.csv", [ALL, [headline, "How to x", text]]))
    expected = [
        ((body + ending).strip(";\n"), f"Do {number}, please.")
        for number, (body, ending) in enumerate(steps)
    ]
    assert method.steps == ([] if method.fault else expected)
    assert not method.fault or any("\n" not in ending for _, ending in steps[:-1])


def test_rows_become_methods_as_a_spreadsheet_saves_them(tmp_path):
    rows = [
        ["wikiHow, exported"],
        [name.upper() for name in SEP],
        ["Tea.", "\nBoil.", " Heat it.;\n", "Steps", "How to Brew"],
        ["", "", "", "", ""],
        ["Tea.", "\nPour.", " Tip it\n\n\nout.", "Steps", "How to\xa0Brew "],
        ["", "\nSit.", "", "Steps", "How to Rest"],
    ]
    brew, rest = read_methods(write_csv(tmp_path / "sep.csv", rows, "utf-8-sig"))
    assert (brew.line, brew.title, brew.overview) == (3, "How to Brew", "Tea.")
    assert brew.steps == [("Heat it.", "Boil."), ("Tip it\nout.", "Pour.")]
    assert "empty" in rest.fault


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["headline;name;text"], "no header with"),
        (["headline,title,text", 'a,b,"cut short'], "line 2: a quotation mark"),
        (["headline,title,text", "a,b,c,d"], "line 2: more cells"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, lines, cause):
    with pytest.raises(InputError, match=cause):
        list(read_methods(write_lines(tmp_path / "bad.csv", lines)))


def test_a_number_leaves_a_title_only_if_it_counts_methods():
    titles = ["How to Cook1", "How to Cook2", "How to Use Windows 7", "How to Fix a PS21"]
    titles += ["How to Fix a PS22"]
    assert [wikihow.page_title(title, set(titles)) for title in titles] == [
        *["How to Cook"] * 2,
        "How to Use Windows 7",
        *["How to Fix a PS2"] * 2,
    ]


def test_a_title_stays_in_one_split_and_every_row_is_accounted_for(tmp_path):
    titles = [f"How to {word}{n}" for word in "ABCDEFGHIJKLMNOP" for n in (1, 2)]
    rows = [ALL, *(["\nGo.", title, f" Walk to {title}."] for title in titles), ["a,\nb", "T", "x"]]
    exclude = write_json_lines(tmp_path / "other.jsonl", [{"title": "how to a", "steps": ["x"]}])
    file = write_csv(tmp_path / "all.csv", rows)
    wikihow.convert(file, tmp_path, summary="title", held_out=0.3, exclude=[exclude])
    splits = [
        list(read_records(tmp_path / f"{split}.jsonl", Procedure))
        for split in ("train", "valid", "test")
    ]
    assert sum(len({each.summary for each in split}) for split in splits) == 15
    assert sum(map(len, splits)) == 30
    assert all(each.title is None for split in splits for each in split)
    rejected = map(json.loads, (tmp_path / "rejected.jsonl").read_text().splitlines())
    assert [each["title"] for each in rejected] == ["How to A1", "How to A2", "T"]
