"""An article as a prepared folder stores it, with the entities that were found for it."""

from collections.abc import Callable
from dataclasses import dataclass

from fairseq_procsumm.errors import InputError
from fairseq_procsumm.records import Article, Entity, Json

Entities = tuple[Entity, ...]
_FOUND = ("text_entities", "summary_entities")


@dataclass(frozen=True)
class ArticleRow:
    """Found entities stay apart from the user's, and apart by where they were found."""

    article: Article
    text_entities: Entities | None = None
    summary_entities: Entities | None = None

    def reference_entities(self) -> Entities:
        """For the loss and for oracle generation only."""
        given = self.article.entities
        return (self.summary_entities or ()) if given is None else given

    def source_entities(
        self, *, top: int, select: Callable[[str, Entities], Entities] | None = None
    ) -> Entities:
        """select: picks from the found entities, which are otherwise most frequent first."""
        if self.article.entities is not None:
            return self.article.entities
        if self.text_entities is None:
            raise InputError(
                "the train split has entities from its summaries only; "
                "prepare these records as --test, or pass --oracle-entities"
            )
        found = self.text_entities
        return (select(self.article.text, found) if select else found)[:top]

    @classmethod
    def from_json(cls, line: Json) -> "ArticleRow":
        found = {
            name: tuple(Entity(*pair) for pair in line[name]) for name in _FOUND if name in line
        }
        return cls(Article.from_json(line["record"]), **found)

    def to_json(self) -> Json:
        found = {
            name: [[entity.text, entity.type] for entity in entities]
            for name in _FOUND
            if (entities := getattr(self, name)) is not None
        }
        return {"record": self.article.to_json(), **found}
