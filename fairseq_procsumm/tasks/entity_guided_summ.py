"""Headlines that hold their guiding entities."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Optional

from fairseq.tasks import register_task
from fairseq.token_generation_constraints import unpack_constraints
from torch import Tensor

from fairseq_procsumm.annotation.entity_choice import SHIPPED, EntitySelector
from fairseq_procsumm.annotation.named_entities import AUTO, EntityFinder
from fairseq_procsumm.data.article_batches import ArticleBatcher
from fairseq_procsumm.data.article_dataset import ArticleDataset
from fairseq_procsumm.data.article_rows import ArticleRow, Entities
from fairseq_procsumm.data.dictionary import OracleSourceDictionary, TextDictionary
from fairseq_procsumm.data.entity_table import EntityTable
from fairseq_procsumm.data.guided_batches import GuidedBatcher
from fairseq_procsumm.data.split_dataset import warn_of_cuts
from fairseq_procsumm.data.tensors import moved_like
from fairseq_procsumm.errors import InputError
from fairseq_procsumm.generation.middle_out import ENTITY_DEBT, Hypothesis, MiddleOutGenerator
from fairseq_procsumm.generation.options import SearchOptions
from fairseq_procsumm.models.guided_bart import GuidedBart
from fairseq_procsumm.models.lr_lstm import LrLstm
from fairseq_procsumm.names import FREQUENCY_RULE, HEADLINE_TASK, LEARNED_SELECTOR, ORACLE_NOTICE
from fairseq_procsumm.records import Article
from fairseq_procsumm.tasks.cpu_precision import CpuPrecision, CpuPrecisionConfig
from fairseq_procsumm.tasks.summarization import SummarizationConfig, SummarizationTask

logger = logging.getLogger(__name__)

Model = LrLstm | GuidedBart


@dataclass
class EntityGuidedConfig(CpuPrecisionConfig, SummarizationConfig):
    source_entities: int = field(
        default=3,
        metadata={
            "help": "for a record that names no entities, the most of the text's to use; "
            "0 uses none"
        },
    )
    entity_selector: Optional[str] = field(
        default=None,
        metadata={
            "help": f"what chooses among the text's entities: {FREQUENCY_RULE}, the paper's rule "
            f"and its model's default; {LEARNED_SELECTOR}, the others'; or a selector's file"
        },
    )
    entity_threshold: float = field(
        default=0.8, metadata={"help": "how likely a learned selector must find an entity"}
    )
    oracle_entities: bool = field(
        default=False,
        metadata={"help": "ORACLE: generate from the reference's entities instead of the text's"},
    )
    all_entities: bool = field(
        default=False,
        metadata={"help": "lr_lstm: guarantee every guiding entity, and not only the first"},
    )
    entity_debt: float = field(
        default=ENTITY_DEBT,
        metadata={"help": "what the search charges, in nats, for each entity not yet written"},
    )
    shuffle_entities: float = field(
        default=0.25,
        metadata={
            "help": "lr_lstm: how often training takes a summary's entities in a random order"
        },
    )


@register_task(HEADLINE_TASK, dataclass=EntityGuidedConfig)
class EntityGuidedTask(SummarizationTask):
    """Write a headline that holds its guiding entities."""

    name = HEADLINE_TASK
    batcher: ArticleBatcher | GuidedBatcher  # set by `use`

    def __init__(self, cfg: EntityGuidedConfig, dictionary: TextDictionary | None = None) -> None:
        super().__init__(cfg, dictionary)
        if cfg.source_entities < 0:
            raise InputError("--source-entities cannot be negative")
        self._warned_of_several = False
        self._precision = CpuPrecision(cfg)

    @cached_property
    def entity_table(self) -> EntityTable:
        return EntityTable.load(self.folder.path)

    @cached_property
    def finder(self) -> EntityFinder:
        return EntityFinder(self.folder.manifest.ner_model or AUTO)

    @cached_property
    def source_dictionary(self) -> TextDictionary:
        is_oracle = self.cfg.oracle_entities
        return OracleSourceDictionary(self.dictionary.tokenizer) if is_oracle else self.dictionary

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> Model:
        self.require_arch(cfg, "lr_lstm", "guided_bart")
        model = super().build_model(cfg, from_checkpoint)
        self.use(model)
        return model

    def use(self, model: Model) -> None:
        """Batch for this model from now on."""
        if isinstance(model, GuidedBart):
            self.batcher = model.batcher
            return
        self.batcher = ArticleBatcher(
            tokenizer=self.dictionary.tokenizer,
            entity_table=self.entity_table,
            max_source_tokens=model.cfg.max_source_tokens,
            max_summary_tokens=model.cfg.max_summary_tokens,
            max_entities=model.cfg.max_entities,
            all_entities=self.cfg.all_entities,
            shuffle_entities=self.cfg.shuffle_entities,
            hide_entities=model.cfg.hide_entities,
        )

    def load_dataset(self, split: str, *args: Any, **kwargs: Any) -> None:
        self.datasets[split] = ArticleDataset(
            self.folder.split(split),
            self.dictionary,
            self.batcher,
            seed=self.cfg.seed,
        )

    def train_step(
        self, sample: dict[str, Any], model: Any, criterion: Any, *args: Any, **kwargs: Any
    ) -> tuple:
        if isinstance(self.batcher, GuidedBatcher):
            criterion = self._precision.training_forward(model, criterion)
        return super().train_step(sample, model, criterion, *args, **kwargs)

    def build_generator(self, models: list[Model], args: Any, **_: Any) -> MiddleOutGenerator:
        if len(models) > 1:
            raise InputError("the middle-out generator cannot honour an ensemble in --path")
        if self.cfg.oracle_entities:
            logger.warning(ORACLE_NOTICE)
        self._precision.prepare(models[0])
        options, debt = SearchOptions.from_fairseq(args), self.cfg.entity_debt
        return MiddleOutGenerator(models[0], self.dictionary, options, entity_debt=debt)

    def inference_step(
        self,
        generator: MiddleOutGenerator,
        models: list[Model],
        sample: dict[str, Any],
        prefix_tokens: Tensor | None = None,
        constraints: Tensor | None = None,
    ) -> list[list[Hypothesis]]:
        if "rows" not in sample:
            rows = self.rows_of(self._typed_articles(self.typed_lines(sample), constraints))
            sample = self.sample_of(rows, like=sample["net_input"]["src_tokens"])
        sources, rows = sample["net_input"], sample["rows"]
        # fairseq prints these next; the model's own tokens may be cut or hold <unk>.
        texts = self.dictionary.lines(row.article.text for row in rows)
        sample["net_input"] = {**sources, "src_tokens": texts}
        guides = self.batcher.guides([self._guiding_entities(row) for row in rows])
        return generator.generate(models, {"net_input": sources, "guides": guides})

    def _guiding_entities(self, row: ArticleRow) -> Entities:
        has_hints = isinstance(self.batcher, ArticleBatcher) and not self.cfg.all_entities
        if has_hints and len(row.article.entities or ()) > 1 and not self._warned_of_several:
            self._warned_of_several = True
            logger.warning("without --all-entities, lr_lstm guarantees only the first entity")
        if not self.cfg.oracle_entities:
            return self.source_entities(row)
        if row.article.summary is None:
            raise InputError("--oracle-entities needs references")
        return row.reference_entities()

    def source_entities(self, row: ArticleRow) -> Entities:
        return row.source_entities(top=self.cfg.source_entities, select=self._select)

    @cached_property
    def _select(self) -> Callable[[str, Entities], Entities] | None:
        # The paper's model has seen [MID] only in headlines without names, so it needs an entity.
        is_papers = isinstance(self.batcher, ArticleBatcher) and not self.batcher.hide_entities
        name = self.cfg.entity_selector or (FREQUENCY_RULE if is_papers else LEARNED_SELECTOR)
        if name == FREQUENCY_RULE:
            return None
        selector = EntitySelector.load(SHIPPED if name == LEARNED_SELECTOR else Path(name))
        return partial(selector, threshold=self.cfg.entity_threshold)

    def rows_of(self, articles: list[Article]) -> list[ArticleRow]:
        """As `procsumm prepare` would store them."""
        limit = self.batcher.max_source_tokens
        cut = sum(len(self.batcher.tokenizer.encode(each.text)) > limit for each in articles)
        warn_of_cuts(cut, "texts", limit=limit, flag="--max-source-tokens")
        find = self.cfg.source_entities > 0
        found = self.finder([a.text if find and a.entities is None else "" for a in articles])
        return [ArticleRow(*pair) for pair in zip(articles, found, strict=True)]

    def sample_of(self, rows: list[ArticleRow], *, like: Tensor) -> dict[str, Any]:
        sources = self.batcher.sources([row.article.text for row in rows])
        return {"net_input": moved_like(sources, like), "rows": rows}

    def _typed_articles(self, lines: list[str], constraints: Tensor | None) -> list[Article]:
        """Entities come after tabs."""
        if constraints is None and any("\t" in line for line in lines):
            raise InputError("a line has a tab; entities after tabs need --constraints")
        articles = []
        for row, line in enumerate(lines):
            typed = [] if constraints is None else unpack_constraints(constraints[row])
            entities = [self.dictionary.text(tokens.tolist()) for tokens in typed]
            articles.append(Article.from_json({"text": line, "entities": entities or None}))
        return articles
