"""The stamp among a model's weights: their format, their kind, and what they were trained with."""

import json
from collections.abc import Mapping
from typing import Any

import torch

from fairseq_procsumm.errors import InputError

FORMAT_VERSION = 1
STAMP = "stamp"


def stamp_tensor(stamp: dict[str, Any]) -> torch.Tensor:
    """A tensor of wide integers survives safe loading and checkpoint averaging."""
    return torch.tensor(list(json.dumps(stamp).encode()))


def read_stamp(state: Mapping[str, torch.Tensor]) -> dict[str, Any]:
    try:
        stamp = json.loads(bytes(state[STAMP].long().tolist()))
        version = int(stamp["format_version"])
    except (AttributeError, KeyError, TypeError, ValueError):
        raise InputError("this is not a checkpoint of a fairseq-procsumm model") from None
    if version > FORMAT_VERSION:
        raise InputError(f"the checkpoint has format {version}; upgrade fairseq-procsumm")
    return stamp
