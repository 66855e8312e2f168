"""A stored summarizer: its options and its trained weights."""

from dataclasses import asdict, dataclass, field, fields, replace
from os import PathLike
from typing import Any

from torch import Tensor, nn

from fairseq_procsumm import hub
from fairseq_procsumm.errors import InputError, located
from fairseq_procsumm.models.esgs_config import EsgsConfig
from fairseq_procsumm.models.guided_bart import GuidedBartConfig
from fairseq_procsumm.models.lr_lstm import LrLstmConfig
from fairseq_procsumm.names import DECODING_OPTIONS
from fairseq_procsumm.stored_models import StoredModel

_CONFIGS = {"esgs_bart": EsgsConfig, "guided_bart": GuidedBartConfig, "lr_lstm": LrLstmConfig}
_NOT_STORED = ("_name", "init_model")


@dataclass(frozen=True)
class ModelFile:
    kind: str
    config: Any  # the dataclass of that kind
    state: dict[str, Tensor]  # the model's `state_dict`
    decoding: dict[str, Any] = field(default_factory=dict)  # fairseq's generation options
    data: str = ""  # of a checkpoint: the prepared folder that it was trained on

    @classmethod
    def read(cls, model: str | PathLike[str], *kinds: str, bart: str | None = None) -> "ModelFile":
        """kinds: what it may hold, by default ESGS. `bart` replaces the name of the base model."""
        return cls.of(
            StoredModel.read(model, *(kinds or ["esgs_bart"])), name=str(model), bart=bart
        )

    @classmethod
    def of(cls, stored: StoredModel, *, name: str, bart: str | None = None) -> "ModelFile":
        """name: of its file, for messages."""
        kind, options = stored.stamp["model"], {**stored.options, "view": stored.stamp.get("view")}
        stored = replace(stored, options=options | ({"bart": bart} if bart else {}))
        types = {
            option.name: int | float if option.type is float else type(option.default)
            for option in fields(_CONFIGS[kind])
            if option.name not in _NOT_STORED
        }
        with located(name):
            known, decoding = (
                {key: stored.option(key, own) for key, own in each.items() if key in options}
                for each in (types, {key: int | own for key, own in DECODING_OPTIONS.items()})
            )
        return cls(kind, _CONFIGS[kind](**known), stored.state, decoding, str(options.get("data")))

    def load_into(self, model: nn.Module) -> None:
        try:
            model.load_state_dict(self.state)
        except RuntimeError:
            raise InputError("the model's weights do not fit its options") from None

    def exportable(self) -> StoredModel:
        """With the base model named at its present revision."""
        options = {k: v for k, v in asdict(self.config).items() if k not in _NOT_STORED}
        options["bart"] = hub.with_revision(self.config.bart)
        return StoredModel(options | self.decoding, self.state)
