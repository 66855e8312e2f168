"""Trained ESGS weights outside fairseq's trainer: read from a checkpoint, or exported."""

import json
import zipfile
from dataclasses import MISSING, asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from fairseq_procsumm import hub
from fairseq_procsumm.errors import InputError, located
from fairseq_procsumm.files import atomic_binary_writer
from fairseq_procsumm.models.checkpointed import STAMP, read_stamp, stamp_tensor
from fairseq_procsumm.models.esgs_config import EsgsConfig

FORMAT_VERSION = 1
_METADATA_KEY = "fairseq_procsumm"
_NOT_STORED = ("_name", "init_model")


@dataclass(frozen=True)
class ModelFile:
    config: EsgsConfig
    state: dict[str, Tensor]  # the model's `state_dict`

    @classmethod
    def read(cls, path: Path, *, bart: str | None = None) -> "ModelFile":
        """A checkpoint or an export. `bart` replaces the name of the base model."""
        with located(str(path)):
            if not path.is_file():
                raise InputError("no such file")
            options, state = (_checkpoint if zipfile.is_zipfile(path) else _export)(path)
            stamp = read_stamp(state)
            if stamp.get("model") != "esgs_bart":
                raise InputError(f"it holds {stamp.get('model')}, not esgs_bart")
            config = _config({**options, "view": stamp.get("view")})
        return cls(replace(config, bart=bart or config.bart), state)

    def export(self, path: Path, *, half: bool = True) -> None:
        """Write safetensors that name the base model at its present revision."""
        options = {k: v for k, v in asdict(self.config).items() if k not in _NOT_STORED}
        options["bart"] = hub.with_revision(self.config.bart)
        first_names: dict[int, str] = {}
        weights, tied = {}, {}
        for name, weight in self.state.items():
            first = first_names.setdefault(weight.data_ptr(), name)
            if first != name:
                tied[name] = first
            elif name != STAMP:
                weights[name] = (weight.half() if half else weight.float()).contiguous()
        if not all(weight.isfinite().all() for weight in weights.values()):
            raise InputError("some weights are not finite at this precision")
        header = {
            "format_version": FORMAT_VERSION,
            "options": options,
            "stamp": read_stamp(self.state),
            "tied": tied,
        }
        with atomic_binary_writer(path) as file:
            file.write(save(weights, {_METADATA_KEY: json.dumps(header)}))


def _checkpoint(path: Path) -> tuple[dict[str, Any], dict[str, Tensor]]:
    try:
        saved = torch.load(path, map_location="cpu", weights_only=True)
        options = saved["cfg"]["model"]
        return options if isinstance(options, dict) else vars(options), dict(saved["model"])
    except Exception:  # an unpickler fails in many ways, and its advice is to run the file's code
        raise InputError("not a whole fairseq checkpoint that loads without running code") from None


def _export(path: Path) -> tuple[dict[str, Any], dict[str, Tensor]]:
    try:
        with safe_open(path, "pt") as file:
            header = json.loads(file.metadata()[_METADATA_KEY])
            state = file.get_tensors()
        if (version := header["format_version"]) <= FORMAT_VERSION:
            state |= {name: state[first] for name, first in header["tied"].items()}
            return dict(header["options"]), {**state, STAMP: stamp_tensor(header["stamp"])}
    except (SafetensorError, AttributeError, KeyError, TypeError, ValueError):
        raise InputError("not a whole checkpoint or exported model") from None
    raise InputError(f"it has format {version}; upgrade fairseq-procsumm")


def _config(options: dict[str, Any]) -> EsgsConfig:
    known: dict[str, Any] = {}
    for option in fields(EsgsConfig):
        value = options.get(option.name, MISSING)
        if value is MISSING or option.name in _NOT_STORED:
            continue
        if not isinstance(value, int | float if option.type is float else type(option.default)):
            raise InputError(f"its option {option.name} is damaged")
        known[option.name] = value
    return EsgsConfig(**known)
