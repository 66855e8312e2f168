"""Write a headline that holds the chosen entities, for a text or for each line of a file."""

import argparse
import sys
from itertools import chain, islice
from pathlib import Path

from fairseq_procsumm.cli.model_options import add_model_arguments, given_options
from fairseq_procsumm.cli.start_up import lasting_objects
from fairseq_procsumm.errors import InputError
from fairseq_procsumm.files import STANDARD_INPUT
from fairseq_procsumm.records import Article, json_line


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("text", nargs="?", metavar="TEXT")
    add(
        "--input",
        type=Path,
        metavar="FILE",
        help="a text a line, records, or CSV with text and entities columns (standard input)",
    )
    add("--entity", action="append", metavar="E", help="must be in the headline; up to 8 times")
    add("--format", choices=["text", "json"], default="text")
    add("--ner-model", metavar="MODEL", help="finds an entity where none is given; or 'none'")
    add(
        "--entity-selector",
        metavar="NAME",
        help="chooses among those found: learned, frequent, or a selector's file",
    )
    add_model_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    from tqdm import tqdm

    from fairseq_procsumm.cli.output import results
    from fairseq_procsumm.documents.news import read_news

    path, output = arguments.input, arguments.output
    if arguments.text is not None and path:
        raise InputError("give a text or --input, not both")
    if arguments.text is None and not path and sys.stdin.isatty():
        raise InputError("give a text or --input, or pipe lines in")
    if path and output and path.resolve() == output.resolve():
        raise InputError(f"{output} is also the input")
    # What can be refused at once is refused before the model loads.
    one = Article.from_json({"text": arguments.text or "", "entities": arguments.entity})
    articles = read_news(path or STANDARD_INPUT) if arguments.text is None else iter([one])
    articles = chain(list(islice(articles, 1)), articles)

    with lasting_objects():
        from fairseq_procsumm import HeadlineWriter

    writer = HeadlineWriter.load(**given_options(arguments, "ner_model", "entity_selector"))
    written = writer.stream(articles, arguments.entity)
    with results(output) as write:
        for article in tqdm(written, unit=" headlines", leave=False, disable=None, delay=1):
            write(json_line(article.to_json()) if arguments.format == "json" else _line(article))


def _line(article: Article) -> str:
    """Alternatives follow after tabs, so that line n answers line n."""
    from fairseq_procsumm.documents.writing import mark

    headline = f"{article.summary} {mark(article.doubts)}".rstrip(" ")
    return "\t".join([headline, *article.alternatives]) + "\n"
