"""The trained models that ship with the package. Each has a model card beside it."""

from os import PathLike
from pathlib import Path

from fairseq_procsumm.names import GLOBAL_VIEW, STEP_VIEW

TRACKER = "procgpt"
HEADLINER = "guided-bart"
SUMMARIZERS = {STEP_VIEW: "esgs-step", GLOBAL_VIEW: "esgs-global"}


def model_path(model: str | PathLike[str]) -> Path:
    """model: a file, or the name of a shipped model."""
    is_shipped = model in (TRACKER, HEADLINER, *SUMMARIZERS.values()) and not Path(model).is_file()
    return Path(__file__).with_name(f"{model}.safetensors") if is_shipped else Path(model)
