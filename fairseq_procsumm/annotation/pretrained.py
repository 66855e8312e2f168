"""Loads a transformers model quietly, and without running code from its files."""

from typing import Any

from transformers import AutoTokenizer
from transformers.utils import logging as transformers_logging

from fairseq_procsumm import hub
from fairseq_procsumm.devices import chosen_device


def load_transformer(kind: Any, name: str, device: str | None = None) -> tuple[Any, Any]:
    """The tokenizer and the model of `name`, ready to run. kind: one of the Auto classes."""
    transformers_logging.set_verbosity_error()
    transformers_logging.disable_progress_bar()
    name, revision = hub.name_and_revision(name)
    source = {"revision": revision, "trust_remote_code": False}
    try:
        tokenizer = AutoTokenizer.from_pretrained(name, **source)
        model = kind.from_pretrained(name, use_safetensors=True, **source)
    except Exception as error:  # the hub client raises its HTTP library's errors as well
        raise hub.unavailable(name, error) from None
    return tokenizer, model.to(chosen_device(device)).eval()
