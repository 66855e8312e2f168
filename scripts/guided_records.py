"""Print the records of a prepared split with guiding entities. Both choices read the reference.

reference: its own entities, as an ORACLE run takes them.
absent: one random entity of the text that shares no word with it; texts without one are left out.
"""

import argparse
import random
import sys
from dataclasses import replace
from pathlib import Path

from fairseq_procsumm.data.article_rows import ArticleRow
from fairseq_procsumm.evaluation.words import words
from fairseq_procsumm.records import json_line, read_json_lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("split", type=Path, help="SPLIT.jsonl in a prepared folder")
    parser.add_argument("entities", choices=["reference", "absent"])
    arguments, draw = parser.parse_args(), random.Random(0)
    for row in read_json_lines(arguments.split, ArticleRow.from_json):
        entities = row.reference_entities()
        if arguments.entities == "absent":
            named = set(words(row.article.summary or ""))
            absent = [e for e in row.text_entities or () if named.isdisjoint(words(e.text))]
            if not absent:
                continue
            entities = (draw.choice(absent),)
        sys.stdout.write(json_line(replace(row.article, entities=entities).to_json()))


if __name__ == "__main__":
    main()
