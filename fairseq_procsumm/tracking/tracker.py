"""A trained ProcGPT, ready to write lines about steps."""

from collections.abc import Sequence

from fairseq_procsumm import hub
from fairseq_procsumm.devices import chosen_device
from fairseq_procsumm.errors import InputError
from fairseq_procsumm.modules.int8 import cpu_has_int8, use_int8
from fairseq_procsumm.modules.low_rank import merge_low_rank
from fairseq_procsumm.stamps import STAMP
from fairseq_procsumm.stored_models import StoredModel
from fairseq_procsumm.tracking.decoding import write_answers
from fairseq_procsumm.tracking.network import TrackerNetwork

_BATCH_STEPS = 96


class Tracker:
    def __init__(
        self, stored: StoredModel, *, gpt2: str | None = None, device: str | None = None
    ) -> None:
        """gpt2: where the base model is, if it has moved."""
        self._stored, self._gpt2 = stored, gpt2 or stored.option("gpt2", str)
        network = TrackerNetwork(self._gpt2, low_rank=max(stored.option("low_rank", int), 1))
        if network.fingerprint != stored.stamp.get("base model"):
            raise InputError(f"the tracker was not trained over {self._gpt2}")
        frozen = {name: each for name, each in network.named_parameters() if not each.requires_grad}
        own = {k.removeprefix("network."): v for k, v in stored.state.items() if k != STAMP}
        try:
            network.load_state_dict(frozen | own)
        except RuntimeError:
            raise InputError("the tracker's weights do not fit its options") from None
        merge_low_rank(network)
        self._network = network.to(chosen_device(device))
        if network.words.is_cpu and cpu_has_int8():
            use_int8(network, is_final=True)

    def exportable(self) -> StoredModel:
        options = {
            "gpt2": hub.with_revision(self._gpt2),
            "low_rank": self._stored.options["low_rank"],
        }
        return StoredModel(options, self._stored.state)

    def __call__(self, steps: Sequence[str], *, lines: int) -> list[str]:
        """What the model writes about each step, unchecked."""
        prompts = [self._network.prompt(step) for step in steps]
        batches = (
            prompts[start : start + _BATCH_STEPS] for start in range(0, len(steps), _BATCH_STEPS)
        )
        answers = (
            each for batch in batches for each in write_answers(self._network, batch, lines=lines)
        )
        return list(map(self._network.tokenizer.decode, answers))
