"""`--init-model`: training goes on from a trained model, and takes over its architecture."""

from typing import Any

from torch import Tensor

from fairseq_procsumm.errors import InputError
from fairseq_procsumm.models.esgs_config import ARCHITECTURE, EsgsConfig
from fairseq_procsumm.models.model_files import ModelFile
from fairseq_procsumm.stamps import STAMP, read_stamp, stamp_tensor


def adopt_starting_point(cfg: Any) -> dict[str, Tensor]:
    """Change `cfg`, which fairseq stores with its checkpoints, to fit; return the weights."""
    start, defaults = ModelFile.read(cfg.init_model), EsgsConfig(view=None)
    state = dict(start.state)
    if cfg.view is None:
        cfg.view = start.config.view
    # The views share their weights' shapes, so either is a good start for the other.
    state[STAMP] = stamp_tensor(read_stamp(state) | {"view": str(cfg.view)})
    for name in ARCHITECTURE:
        given, needed = getattr(cfg, name), getattr(start.config, name)
        if str(given) not in (str(getattr(defaults, name)), str(needed)):
            flag = "--" + name.replace("_", "-")
            raise InputError(f"{cfg.init_model} was trained with {flag} {needed}, not {given}")
        setattr(cfg, name, needed)
    if cfg.bart == defaults.bart:
        cfg.bart = start.config.bart
    return state
