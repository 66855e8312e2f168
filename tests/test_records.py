import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_procsumm.aligned import read_aligned
from fairseq_procsumm.errors import InputError
from fairseq_procsumm.files import atomic_writer
from fairseq_procsumm.records import (
    Article,
    Entity,
    Procedure,
    State,
    Step,
    parse_record,
    read_records,
    write_records,
)
from tests.support.corpora import write_lines

texts = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"))
filled = texts.filter(str.strip)
extras = st.dictionaries(st.just("note"), texts | st.integers())
states = st.lists(st.builds(State, filled, texts, texts, extras), max_size=2).map(tuple)
steps = st.builds(Step, filled, st.none() | texts, st.none() | states, extras)
procedures = st.builds(
    Procedure,
    st.lists(steps, min_size=1, max_size=3).map(tuple),
    st.none() | st.integers() | texts,
    st.none() | texts,
    st.none() | texts,
    extras,
)
field_names = st.sampled_from(["steps", "text", "states", "entities", "entity", "type", "id"])
any_json = st.recursive(
    st.none() | st.booleans() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(field_names, inner, max_size=3),
)


@given(st.lists(procedures, max_size=3))
def test_records_come_back_as_they_were_written(tmp_path, records):
    write_records(tmp_path / "records.jsonl", records)
    assert list(read_records(tmp_path / "records.jsonl", Procedure)) == records


@given(any_json)
def test_any_json_is_a_record_or_a_clear_error(value):
    try:
        record = parse_record(value)
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert json.dumps(parse_record(record.to_json()).to_json()) == json.dumps(record.to_json())


def test_bare_strings_and_absent_lists():
    assert Procedure.from_json({"steps": ["Stir.", {"text": "Wait.", "states": []}]}).steps == (
        Step("Stir.", states=None),
        Step("Wait.", states=()),
    )
    article = Article.from_json({"text": "x", "entities": ["Oslo", {"text": "A", "type": "org"}]})
    assert article.entities == (Entity("Oslo", "MISC"), Entity("A", "ORG"))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("bom.jsonl", '\ufeff{"text": "é"}\n{"text": "b"}'.encode()),
        ("crlf.jsonl", '{"text": "é"}\r\n\r\n{"text": "b"}\r\n'.encode()),
        ("case.jsonl", '{"Text": "é"}\n {"TEXT ": "b"} \n\n'.encode()),
        ("packed.jsonl.gz", gzip.compress('{"text": "é"}\n{"text": "b"}\n'.encode(), mtime=0)),
    ],
)
def test_a_file_as_people_save_it(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert list(read_records(tmp_path / name, Article)) == [Article("é"), Article("b")]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"text": "a"', "not JSON"),
        (b'[{"text": "a"},', "it opens an array"),
        (b'["a"]', "expected a JSON object, found a list"),
        (b'{"summary": "a"}', '"text" is missing'),
        (b'{"text": 1}', '"text" must be a string'),
        (b'{"text": "a", "Text": "b"}', '"text" is given twice'),
        (b'{"text": "a", "entities": [" "]}', 'item 1 of "entities": an entity is empty'),
        (b'{"text": "a", "entities": ["a\\nb"]}', "tab or a line break"),
        (json.dumps({"text": "a", "entities": ["e"] * 9}).encode(), "the limit is 8"),
        (b'{"text": "\\ud800"}', "half a surrogate"),
        (b'{"text": "caf\xe9"}', "not UTF-8"),
        (b'{"text": "a", "x": ' + b"[" * 40 + b"]" * 40 + b"}", "nested more than 32"),
        pytest.param(b"[" * 100_000, "nested more than 32", id="past the parser's depth"),
    ],
)
def test_an_error_names_the_file_the_line_and_the_cause(tmp_path, line, cause):
    (tmp_path / "bad.jsonl").write_bytes(b'{"text": "fine"}\n' + line)
    with pytest.raises(InputError, match=f"bad.jsonl, line 2: .*{cause}"):
        list(read_records(tmp_path / "bad.jsonl", Article))


def aligned(folder, sources, targets, kind=Article, **options):
    files = write_lines(folder / "source", sources), write_lines(folder / "target", targets)
    return list(read_aligned(*files, kind, **options))


def test_aligned_lines_keep_their_place(tmp_path):
    records = aligned(tmp_path, ["a\u2028b", "", "c", "", ""], ["x", "", "z"])
    assert [(r.id, r.text, r.summary) for r in records] == [
        (1, "a\u2028b", "x"),
        (2, "", ""),
        (3, "c", "z"),
    ]


def test_tabs_separate_steps_and_their_summaries(tmp_path):
    by_step, whole = aligned(tmp_path, ["a\tb", "c\td"], ["x\ty", "z"], Procedure)
    assert (by_step.steps, by_step.summary) == ((Step("a", "x"), Step("b", "y")), None)
    assert (whole.steps, whole.summary) == ((Step("c"), Step("d")), "z")


def test_files_that_are_out_of_line_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"source has 3 lines but .*target has 2"):
        aligned(tmp_path, "abc", "xy")
    with pytest.raises(InputError, match="line 2: the target is empty"):
        aligned(tmp_path, "abc", ["x", "", "z"], for_training=True)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = write_lines(tmp_path / "out", ["old"])
    with pytest.raises(KeyboardInterrupt), atomic_writer(path) as file:
        file.write("new")
        raise KeyboardInterrupt
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("out", "old\n")]
