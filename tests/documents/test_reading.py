import json
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_procsumm.documents.reading import MAX_DOCUMENT_BYTES, read_document
from fairseq_procsumm.errors import InputError

BOIL, POUR, WAIT = "Boil the water.", "Pour it over the leaves.", "Wait a while."
TEA = [("Tea", [BOIL, POUR])]


def json_ld(**fields):
    data = {"@graph": [{"@type": "WebPage"}, {"@type": ["Recipe"], "name": "Tea", **fields}]}
    return f'<script type="application/ld+json">{json.dumps(data)}</script><ol><li>Other</li></ol>'


def microdata(inner):
    scope = 'itemscope itemtype="https://schema.org/Recipe"'
    author = '<p itemprop="author" itemscope><b itemprop="name">A cook</b></p>'
    return f'<div {scope}>{author}<h1 itemprop="name">Tea</h1>{inner}</div>'


@pytest.fixture
def read(tmp_path):
    def call(suffix, source):
        path = tmp_path / f"in{suffix}"
        path.write_bytes(source if isinstance(source, bytes) else source.encode())
        found = read_document(path).procedures
        return [(each.title, [step.text for step in each.steps]) for each in found]

    return call


CASES = [
    (".md", f"# Tea\n\n1. {BOIL}\n1. Pour it *over*\n   the [leaves](x).\n", TEA),
    (".md", f"---\ntitle: 'Tea'\ntags:\n- a\n---\n- [ ] {BOIL}\n- [x] {POUR}", TEA),
    (".md", f"# Tea\n## Ingredients\n1. water\n2. leaves\n## Method\n- {BOIL}\n- {POUR}", TEA),
    (".md", f"# Tea\n**Ingredients:**\n- water\n\n1) {BOIL}\n2) {POUR}\n## Tips\n1. Sip.", TEA),
    (".md", f"# Tea\n1. [One](#a)\n2. [Two](#b)\n## Directions\n{BOIL}\n\n{POUR}", TEA),
    (".md", f"# Tea\n- 2 cups of water\n- 1 bag\n\nThen:\n\n- {BOIL}\n- {POUR}", TEA),
    (".md", f"# Tea\n## Step 1\n{BOIL}\n## STEP 2: {POUR}\n## Notes\nNone.", TEA),
    (".md", f"# Tea\n\n**Step 1:** {BOIL}\n\nStep 2. {POUR}", TEA),
    (
        ".md",
        "## 1. Log in\nUse `ssh`.\n1. a\n## 2. Leave",
        [(None, ["Log in\nUse `ssh`.\na", "Leave"])],
    ),
    (
        ".md",
        "1. Stop <pod>:\n   - gently\n\n```\nstop\n```\n\n"
        "It is slow.\n\n2. Start:\n\n```\n1. go\n```",
        [(None, ["Stop <pod>:\ngently\nstop\nIt is slow.", "Start:\n1. go"])],
    ),
    (
        ".md",
        f"# Drinks\n## Tea\n### Steps\n1. {BOIL}\n2. {POUR}\n## Rest\n1. {WAIT}",
        [*TEA, ("Rest", [WAIT])],
    ),
    (".txt", f"Tea\n===\n\n1. Boil the\nwater.\n2) {POUR}\n", TEA),
    (".txt", f"Tea\n\nBoil the\nwater.\n\n\n{POUR}\n", TEA),
    (
        ".txt",
        f"Tea\n\nIngredients:\n1 bag\n- water\nDirections:\nStep 1: {BOIL}\nStep 2\n{POUR}",
        TEA,
    ),
    (".txt", f"{BOIL}\n{POUR}\n", [(None, [BOIL, POUR])]),
    (
        ".txt",
        "1. Heat to\n   350. Go:\n   1. in\n\n   $ ls\n2. Add\n1.5 cups.",
        [(None, ["Heat to 350. Go:\n1. in\n$ ls", "Add 1.5 cups."])],
    ),
    (".html", json_ld(recipeInstructions=f"{BOIL} {POUR}"), TEA),
    (".html", json_ld(recipeInstructions=f"1. {BOIL} 2. {POUR}"), TEA),
    (".html", json_ld(recipeInstructions=f"<ol><li>{BOIL}</li><li>{POUR}</li></ol>"), TEA),
    (".html", json_ld(recipeInstructions=[BOIL, {"text": "Pour it over the&nbsp;leaves."}]), TEA),
    (".html", json_ld(step=[{"position": 10, "name": POUR}, {"position": "9", "text": BOIL}]), TEA),
    (".html", json_ld(step={"@type": "HowToSection", "itemListElement": [BOIL, POUR]}), TEA),
    (".html", microdata(f'<ol itemprop="recipeInstructions"><li>{BOIL}<li>{POUR}</ol>'), TEA),
    (".html", microdata("".join(f'<p itemprop="step">{each}</p>' for each in (BOIL, POUR))), TEA),
    (
        ".html",
        "<nav><ol><li>Home</ol></nav><h1>Tea</h1><h2>Ingredients</h2><ol><li>water</ol>"
        f"<h2>Method</h2><ol><li><p>Boil the\n<b>water</b>.</ol><ol start=2><li>{POUR}</ol>"
        '<div id="comments"><ol><li>Nice!</ol></div>',
        TEA,
    ),
    (
        ".csv",
        f'My steps\n\nTitle;TEXT\nTea;{BOIL}\n;\n;"{POUR}"\nRest;{WAIT}',
        [*TEA, ("Rest", [WAIT])],
    ),
    (".tsv", f"id\ttext\n1\t{BOIL}\n2\t{POUR}\n", [(None, [BOIL, POUR])]),
    (".csv", f"title,text\nTea,{BOIL}\nTEA.,{POUR}", TEA),
    (".md", f"#\xa0Tea\n1.\xa0{BOIL}\n2.\xa0{POUR}", TEA),
    (".txt", f"Tea\n\n1. {BOIL}\n\x1b[32m2. {POUR}\x1b[0m", TEA),
    (".csv", "text\nWait, then pour.\n", [(None, ["Wait, then pour."])]),
    (".jsonl", json.dumps({"title": "Tea", "steps": [BOIL, POUR]}), TEA),
]


@pytest.mark.parametrize(("suffix", "source", "expected"), CASES)
def test_the_steps_that_a_reader_would_pick(read, suffix, source, expected):
    assert read(suffix, source) == expected
    assert read(suffix.upper(), "\ufeff" + source.replace("\n", "\r\n")) == expected


@pytest.mark.parametrize("case", [0, 11, 16, 26, 31])
def test_without_a_suffix_the_content_says(read, case):
    assert read("", CASES[case][1]) == CASES[case][2]


WORDS = st.sampled_from(["mix", "the", "flour,", "well.", "350.", "1.5", "é", "ingredients"])


@given(st.lists(st.lists(WORDS, max_size=30), min_size=1, max_size=12), st.integers(20, 70))
def test_hard_wrapping_changes_nothing(read, steps, width):
    texts = [" ".join(["Now", *words]) for words in steps]
    wrapped = [
        textwrap.fill(f"{n}. {t}", width, subsequent_indent="    ") for n, t in enumerate(texts, 1)
    ]
    assert read(".txt", "\n".join(wrapped)) == [(None, texts)]


@pytest.mark.parametrize(
    ("suffix", "source", "cause"),
    [
        (".md", "# Tea\n\nIt is nice.", "no steps found; looked for numbered or bulleted lists"),
        (".html", "", "looked for a schema.org"),
        (".txt", "Tea\n\nBrühen.".encode("latin-1"), "line 3: not UTF-8"),
        (".txt", b"a" * (MAX_DOCUMENT_BYTES + 1), "larger than"),
        (".md", "> " * 300 + "1. Deep.", "nested more than"),
        (".html", "<div>" * 5000 + "<ol><li>Deep.", "nested more than"),
        (".html", '<script type="application/ld+json">' + "[" * 99999, "nested more than"),
        (".md", "1. Go.\n" * 10_001, "the limit is 10,000"),
        (".csv", "step\nBoil.", 'no header with "text"'),
        (".csv", "title,text\nTea,Wait, then pour.", "line 2: more cells than columns"),
        (".csv", 'text\n"Boil.\nPour.', "line 2: a quotation mark"),
        (".csv", "text,summary\n,Boil.", 'line 2: "text" is missing'),
    ],
    ids=lambda value: value[:20],
)
def test_refusals_name_the_file_and_the_cause(read, suffix, source, cause):
    with pytest.raises(InputError) as error:
        read(suffix, source)
    assert f"in{suffix}: " in str(error.value)
    assert cause in str(error.value)


def test_terminal_colours_in_markdown_are_dropped_or_named(tmp_path):
    (file := tmp_path / "in.md").write_text("1. Stop \x1b[1mit\x1b[0m.\n2. Wait.\n")
    (procedure,) = read_document(file).procedures
    assert [step.text for step in procedure.steps] == ["Stop it.", "Wait."]
    file.write_text("1. Stop it.\n\x1b[32m2.\x1b[0m Wait.\n")
    with pytest.raises(InputError, match="line 2: a terminal's colour code"):
        read_document(file)
