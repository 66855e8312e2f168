import json
from html.parser import HTMLParser

import pytest

from tests.support.corpora import write_lines

MARKUP = '<script>alert("x")</script>'


@pytest.fixture
def compare(procsumm, tmp_path):
    lines = {
        "ref": [f"rain {n} hits Oslo" for n in range(30)],
        "source": [f"rain {n} hits Oslo {MARKUP} {'again ' * n}" for n in range(30)],
        "weak": [f"rain {n} {MARKUP}" for n in range(30)],
        "strong": [f"rain {n} hits Lima" for n in range(30)],
    }
    files = {name: write_lines(tmp_path / f"{name}.txt", own) for name, own in lines.items()}

    def call(*flags, **options):
        systems = ("--hyp", files["weak"], files["strong"], files["weak"])
        inputs = ("--ref", files["ref"], "--source", files["source"])
        return procsumm("compare", *systems, *inputs, *flags, **options)

    return call


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def test_systems_are_tested_against_the_first(compare):
    first, strong, same = json.loads(compare("--format", "json").out)["systems"]
    assert (first["rouge1"], strong["rouge1"]) == (40, 75)
    assert strong["against_first"]["rouge1"] == {"gain": 35, "interval": [35, 35], "p_value": 0.001}
    assert same["against_first"]["rouge1"]["p_value"] == 1
    assert "75.00 (p=0.001)" in compare().out


@pytest.mark.parametrize(
    ("style", "escaped"),
    [
        ("markdown", [r"a\|b\_c", r"\[\<i\>\&", r"\\input{x}%"]),
        ("latex", [r"a\textbar{}b\_c", r"{}[\ensuremath{<}i", r"\textbackslash{}input\{x\}\%"]),
    ],
)
def test_names_stay_text_in_tables(compare, style, escaped):
    table = compare("--format", style, "--names", "a|b_c", "[<i>&", r"\input{x}%").out
    assert all(name in table for name in escaped), table


def test_the_page_is_self_contained_and_keeps_text_as_text(compare, tagger, lstm, tmp_path):
    flags = ("--entities", tagger, "--train-data", lstm.data, "--names", "a", MARKUP, "c")
    compare("--html", tmp_path / "page.html", *flags)
    page = Page((tmp_path / "page.html").read_text(encoding="utf-8"))
    names = [tag for tag, _ in page.tags]
    assert "script" not in names
    assert not any({"src", "href"} & set(attributes) for _, attributes in page.tags)
    assert f"rain 0 {MARKUP}" in page.text
    assert "Seen entities only (30)" in page.text
    assert (names.count("article"), names.count("circle")) == (20, 3 * (4 + 4 + 1))
    assert ("span", {"class": "entity unsupported"}) in page.tags


def test_the_page_never_replaces_an_input(compare, tmp_path):
    assert "would replace" in compare("--html", tmp_path / "ref.txt", check=False).err
