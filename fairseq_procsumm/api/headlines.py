"""Headlines, from Python."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from os import PathLike
from typing import Any, overload

from fairseq.dataclass.configs import GenerationConfig

from fairseq_procsumm.annotation.named_entities import AUTO, EntityFinder
from fairseq_procsumm.api.ranking import search_options, summary_fields
from fairseq_procsumm.devices import chosen_device
from fairseq_procsumm.errors import InputError
from fairseq_procsumm.evaluation.news_doubts import NewsSource
from fairseq_procsumm.models.guided_bart import GuidedBart
from fairseq_procsumm.models.lr_lstm import LrLstm
from fairseq_procsumm.models.model_files import ModelFile
from fairseq_procsumm.pretrained import HEADLINER
from fairseq_procsumm.records import Article, Entity
from fairseq_procsumm.tasks.cpu_precision import suits_int8
from fairseq_procsumm.tasks.entity_guided_summ import EntityGuidedConfig, EntityGuidedTask, Model

_BART_BATCH, _LSTM_BATCH = 64, 128  # the small model needs more to outweigh the search's overhead

ArticleLike = Article | str
EntityList = Sequence[Entity | str] | None


class HeadlineWriter:
    def __init__(
        self,
        task: EntityGuidedTask,
        model: Model,
        search: GenerationConfig,
        *,
        max_words: int | None = None,
        check: bool = True,
    ) -> None:
        self._task, self._model, self._nbest = task, model, search.nbest
        self._generator = task.build_generator([model], search)
        self._max_words, self._check = max_words, check

    @classmethod
    def load(
        cls,
        model: str | PathLike[str] | None = None,
        *,
        beam: int = 4,
        nbest: int = 1,
        max_words: int | None = None,
        check: bool = True,
        device: str | None = None,
        bart: str | None = None,
        exact: bool = False,
        ner_model: str | None = None,
        entity_selector: str | PathLike[str] | None = None,
        decoding: Mapping[str, Any] | None = None,
    ) -> "HeadlineWriter":
        """Takes the options of `procsumm headline`. The default model is the shipped one.

        decoding: fairseq's generation options, such as `lenpen`, in place of the model's own.
        """
        if max_words is not None and max_words < 1:
            raise InputError("--max-words must be at least 1")
        device = chosen_device(device)
        file = ModelFile.read(model or HEADLINER, "guided_bart", "lr_lstm", bart=bart)
        cfg = EntityGuidedConfig(
            all_entities=True,
            source_entities=1,  # a second guess is wrong too often to force
            entity_selector=str(entity_selector) if entity_selector else None,
            cpu_int8=not exact and suits_int8(device),
        )
        loaded: Model
        if file.kind == "guided_bart":
            loaded = GuidedBart(file.config)
            task = EntityGuidedTask(cfg, loaded.decoder.dictionary)
        else:  # its vocabulary is in the folder that it was trained on
            task = EntityGuidedTask(replace(cfg, data=file.data))
            loaded = LrLstm.build_model(file.config, task)
            ner_model = ner_model or task.folder.manifest.ner_model
        task.finder = EntityFinder(ner_model or AUTO, device=device)
        task.use(loaded)
        file.load_into(loaded)
        loaded.prepare_for_inference_(None)
        search = search_options(beam=beam, nbest=nbest, **{**file.decoding, **(decoding or {})})
        return cls(task, loaded.to(device), search, max_words=max_words, check=check)

    @overload
    def __call__(self, articles: ArticleLike, entities: EntityList = None) -> Article: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(
        self, articles: Iterable[ArticleLike], entities: EntityList = None
    ) -> list[Article]: ...
    def __call__(self, articles: Any, entities: EntityList = None) -> Article | list[Article]:
        """One text or record, or a list of those. `entities` guide each that names none."""
        if isinstance(articles, Article | str):
            return next(self.stream([articles], entities))
        return list(self.stream(articles, entities))

    def stream(
        self, articles: Iterable[ArticleLike], entities: EntityList = None
    ) -> Iterator[Article]:
        """Many, in order, a batch at a time. An empty text gets an empty headline."""
        if isinstance(entities, str):
            raise InputError("give the entities as a list, not as one string")
        named = (
            None
            if entities is None
            else [e.to_json() if isinstance(e, Entity) else e for e in entities]
        )
        fields = ({"text": each} if isinstance(each, str) else each.to_json() for each in articles)
        checked = (Article.from_json({"entities": named, **each}) for each in fields)
        size = _LSTM_BATCH if isinstance(self._model, LrLstm) else _BART_BATCH
        while batch := list(islice(checked, size)):
            written = iter(self._write([each for each in batch if each.text.strip()]))
            yield from (
                next(written) if each.text.strip() else replace(each, summary="") for each in batch
            )

    def _write(self, articles: list[Article]) -> list[Article]:
        if not articles:
            return []
        task = self._task
        rows = task.rows_of(articles)
        sample = task.sample_of(rows, like=next(self._model.parameters()))
        found = task.inference_step(self._generator, [self._model], sample)
        guided = (replace(r.article, entities=task.source_entities(r)) for r in rows)
        return [
            self._with_best(article, [task.dictionary.string(each["tokens"]) for each in ranked])
            for article, ranked in zip(guided, found, strict=True)
        ]

    def _with_best(self, article: Article, headlines: list[str]) -> Article:
        entities = " ".join(each.text for each in article.entities or ())
        source = NewsSource(article.text, entities) if self._check else None

        def doubts(headline: str) -> tuple[str, ...]:
            # Cutting a headline could cut an entity, so a long one is only marked.
            is_long = len(headline.split()) > (self._max_words or len(headline))
            found = source.doubts(headline, whole=True) if source else []
            return (*found, *[f"it has more than {self._max_words} words"] * is_long)

        ranked = sorted(((each, doubts(each)) for each in headlines), key=lambda pair: len(pair[1]))
        return replace(article, **summary_fields(ranked, self._nbest))
