from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import html
from markdown_it import MarkdownIt

from fairseq_procsumm.documents.page import page
from fairseq_procsumm.documents.reading import Document, read_document
from fairseq_procsumm.documents.writing import markdown, outline
from fairseq_procsumm.records import Procedure
from tests.documents.test_reading import CASES
from tests.support.corpora import step

HOSTILE = "<script>alert(1)</script> [a](b) *c* \x1b[2J"


@pytest.fixture
def annotate(tmp_path):
    def call(source, summary="Do.", *, by_step=True):
        (tmp_path / "in.md").write_bytes(source.encode())
        document = read_document(tmp_path / "in.md")
        done = [
            replace(p, summary=summary, steps=tuple(replace(s, summary=summary) for s in p.steps))
            for p in document.procedures
        ]
        return markdown(document, done, by_step=by_step)

    return call


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("\ufeff1. Go  \r\n\r\n2.\tGo *on*", "\ufeff1. **Do.** Go  \r\n\r\n2.\t**Do.** Go *on*"),
        ("- [ ] Go\n- [x] **Never** stop\n", "- [ ] **Do.** Go\n- [x] **Do.** **Never** stop\n"),
        ("1. **My own.** Go\n2. 2\n", "1. **My own.** Go\n2. **Do.** 2\n"),
        ("# Step 1\nGo\n# Step 2: Stop", "# Step 1\n**Do.**\n\nGo\n# Step 2: Stop\n**Do.**\n\n"),
        ("1. ```\n   go\n   ```\n", "1. **Do.**\n   ```\n   go\n   ```\n"),
    ],
)
def test_summaries_stand_at_the_head_of_each_step(annotate, source, expected):
    assert annotate(source) == expected


@given(
    st.sampled_from([source for suffix, source, _ in CASES if suffix == ".md"]),
    st.text("ab1 *_`[]<>\\#-.!:&(\n", min_size=1, max_size=12),
    st.booleans(),
)
def test_markdown_only_gains_text_and_only_once(annotate, source, summary, by_step):
    once = annotate(source, "A" + summary, by_step=by_step)
    remaining = iter(once)
    assert once != source
    assert all(character in remaining for character in source)
    assert annotate(once, "Other.", by_step=by_step) == once


def summarized():
    steps = [
        {**step("Boil.", "water cold hot"), "summary": HOSTILE, "doubts": ["it is odd"]},
        {"text": f"1. {HOSTILE}", "summary": "Wait.", "alternatives": ["Rest."]},
        {**step("Pour.", "Water hot tea", "cup"), "summary": "Pour.", "selected_entity": "water"},
    ]
    return Procedure.from_json({"title": HOSTILE, "steps": steps})


def test_the_outline_marks_doubts_and_cannot_steer_a_terminal():
    shown = HOSTILE.replace("\x1b", "\ufffd")
    expected = [shown, f"1. {shown} [check: it is odd]", "2. Wait.", "   or: Rest.", "3. Pour."]
    assert outline(summarized(), by_step=True).splitlines() == expected
    assert max(map(len, outline(summarized(), by_step=True, width=30).splitlines())) <= 30


def test_new_markdown_keeps_text_as_text():
    written = markdown(Document("in", [], 3), [summarized()], by_step=True)
    rendered = html.fromstring(MarkdownIt().render(written.replace("\x1b", "")))
    assert {each.tag for each in rendered.iter()} == {"div", "h1", "ol", "li", "strong"}
    assert rendered.findtext(".//strong").startswith("[check: it is odd] <script>")


def test_the_page_follows_an_entity_and_keeps_text_as_text():
    root = html.fromstring(page([summarized()], by_step=True))
    assert not root.xpath("//script | //*[@src or @href]")
    assert root.findtext(".//h1").startswith("<script>")
    assert root.findtext(".//mark") == "[check: it is odd]"
    lanes = [each.get("class") for each in root.find_class("lane")]
    assert lanes == ["lane c0 out stop", "lane c0 in out", "lane c0 in stop selected"]
    assert [each.text_content() for each in root.xpath("//li[contains(@class, 'selected')]")] == [
        "★ Water hot → tea"
    ]
