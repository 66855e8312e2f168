"""The checkpoint format that the models share: trained weights, and a stamp of what they fit."""

from typing import Any

import torch
from fairseq.models import BaseFairseqModel

from fairseq_procsumm.errors import InputError
from fairseq_procsumm.modules.low_rank import merge_low_rank
from fairseq_procsumm.stamps import FORMAT_VERSION, STAMP, read_stamp, stamp_tensor

_MISMATCH_ADVICE = {
    "model": "pass the --arch that it was trained with",
    "view": "pass the --view that it was trained with",
    "vocabulary": "prepare the data with --vocab-from the folder that it was trained on",
    "base model": "name the base model that it was trained over",
}


class CheckpointedModel(BaseFairseqModel):
    """Frozen weights come from the base model at load time, so checkpoints leave them out."""

    is_final = False  # merged for generation, and not to be trained or saved again

    def __init__(self, fits: dict[str, str]) -> None:
        super().__init__()
        self._fits = fits

    def state_dict(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        state = super().state_dict(*args, **kwargs)
        prefix = kwargs.get("prefix", args[1] if len(args) > 1 else "")
        for name in self._frozen():
            del state[prefix + name]
        state[prefix + STAMP] = stamp_tensor({"format_version": FORMAT_VERSION, **self._fits})
        return state

    def load_state_dict(self, state_dict: Any, strict: bool = True, *args: Any, **_: Any) -> Any:
        self._check(read_stamp(state_dict))
        state = {name: weight for name, weight in state_dict.items() if name != STAMP}
        return torch.nn.Module.load_state_dict(self, {**self._frozen(), **state}, strict)

    def prepare_for_inference_(self, cfg: Any) -> None:
        merge_low_rank(self)
        self.is_final = True
        self.eval()  # fairseq's own preparations concern only its own modules

    def _frozen(self) -> dict[str, torch.Tensor]:
        parameters = self.named_parameters(remove_duplicate=False)
        return {name: weight for name, weight in parameters if not weight.requires_grad}

    def _check(self, stamp: dict[str, Any]) -> None:
        for name, ours in self._fits.items():
            if stamp.get(name, ours) != ours:
                advice = _MISMATCH_ADVICE[name]
                raise InputError(f"the checkpoint's {name} is {stamp[name]}, not {ours}; {advice}")
