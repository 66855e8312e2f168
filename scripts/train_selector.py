"""Train the entity selector on a prepared split that has its texts' entities: valid or test.

So prepare the training pairs as --valid, in a folder of their own.
"""

import argparse
from collections import Counter
from pathlib import Path

import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from fairseq_procsumm.annotation.entity_choice import EntitySelector, features
from fairseq_procsumm.data.article_rows import ArticleRow
from fairseq_procsumm.data.prepared import PreparedFolder
from fairseq_procsumm.names import HEADLINE_TASK
from fairseq_procsumm.text import find_phrase


def examples(folder: Path) -> tuple[list[list[str]], list[bool]]:
    """The features of each entity, and whether the reference names it."""
    split = PreparedFolder(folder, task=HEADLINE_TASK).split("valid")
    described, named = [], []
    for row in (ArticleRow.from_json(split[index]) for index in range(len(split))):
        entities, summary = row.text_entities or (), (row.article.summary or "").lower()
        described += features(row.article.text, entities)
        named += [find_phrase(each.text.lower(), summary) is not None for each in entities]
    return described, named


def fit(described: list[list[str]], named: list[bool], *, penalty: float) -> EntitySelector:
    counts = Counter(name for own in described for name in own)
    columns = {name: n for n, name in enumerate(sorted(n for n in counts if counts[n] >= 3))}
    pairs = [(row, columns[n]) for row, own in enumerate(described) for n in own if n in columns]
    row, column = torch.tensor(pairs).T
    weights, wanted = torch.zeros(len(columns), requires_grad=True), torch.tensor(named).float()
    optimizer = torch.optim.LBFGS([weights], max_iter=300, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimizer.zero_grad()
        logits = torch.zeros(len(named)).index_add(0, row, weights[column])
        errors = binary_cross_entropy_with_logits(logits, wanted, reduction="sum")
        total = errors + penalty / 2 * weights.square().sum()
        total.backward()
        return total

    optimizer.step(loss)
    return EntitySelector({n: round(w, 3) for n, w in zip(columns, weights.tolist(), strict=True)})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a prepared folder, whose valid split is learned")
    parser.add_argument("output", type=Path, help="the JSON file, for --entity-selector")
    parser.add_argument("--penalty", type=float, default=3.0, help="on squared weights (3)")
    arguments = parser.parse_args()
    fit(*examples(arguments.data), penalty=arguments.penalty).save(arguments.output)


if __name__ == "__main__":
    main()
