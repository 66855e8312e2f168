"""A stored ESGS model: its options and its trained weights."""

from dataclasses import asdict, dataclass, field, fields, replace
from os import PathLike
from typing import Any

from torch import Tensor

from fairseq_procsumm import hub
from fairseq_procsumm.errors import located
from fairseq_procsumm.models.esgs_config import EsgsConfig
from fairseq_procsumm.names import DECODING_OPTIONS
from fairseq_procsumm.stored_models import StoredModel

_NOT_STORED = ("_name", "init_model")


@dataclass(frozen=True)
class ModelFile:
    config: EsgsConfig
    state: dict[str, Tensor]  # the model's `state_dict`
    decoding: dict[str, Any] = field(default_factory=dict)  # fairseq's generation options

    @classmethod
    def read(cls, model: str | PathLike[str], *, bart: str | None = None) -> "ModelFile":
        """`bart` replaces the name of the base model."""
        stored = StoredModel.read(model, "esgs_bart")
        stored = replace(stored, options={**stored.options, "view": stored.stamp.get("view")})
        known: dict[str, Any] = {}
        with located(str(model)):
            for option in fields(EsgsConfig):
                if option.name in stored.options and option.name not in _NOT_STORED:
                    kind = int | float if option.type is float else type(option.default)
                    known[option.name] = stored.option(option.name, kind)
            decoding = {
                name: stored.option(name, int | kind)
                for name, kind in DECODING_OPTIONS.items()
                if name in stored.options
            }
        config = EsgsConfig(**known)
        return cls(replace(config, bart=bart or config.bart), stored.state, decoding)

    def exportable(self) -> StoredModel:
        """With the base model named at its present revision."""
        options = {k: v for k, v in asdict(self.config).items() if k not in _NOT_STORED}
        options["bart"] = hub.with_revision(self.config.bart)
        return StoredModel(options | self.decoding, self.state)
