"""A tiny system, driven through fairseq's own commands."""

from dataclasses import dataclass, replace
from pathlib import Path

from fairseq.checkpoint_utils import load_checkpoint_to_cpu

from tests.support.commands import PLUGIN, run

_TRAINING = (
    "--optimizer adam --clip-norm 1 --num-workers 0 --log-format json --log-interval 1 "
    "--no-epoch-checkpoints --required-batch-size-multiple 1"
)


def load_weights(checkpoint):
    return load_checkpoint_to_cpu(str(checkpoint))["model"]


@dataclass(frozen=True)
class System:
    task: str
    data: Path
    model_flags: str
    folder: Path | None = None

    @property
    def checkpoint(self):
        return self.folder / "checkpoint_last.pt"

    def on(self, data):
        return replace(self, data=data)

    def with_flags(self, model_flags):
        return replace(self, model_flags=model_flags)

    def saving_to(self, folder):
        return replace(self, folder=folder)

    def training_arguments(self):
        words = f"--task {self.task} {self.model_flags} {_TRAINING}".split()
        return [str(self.data), "--user-dir", str(PLUGIN), *words, "--save-dir", str(self.folder)]

    def train(self, *flags, **options):
        return run("fairseq-train", self.training_arguments(), *flags, **options)

    def trained(self, folder, updates, *flags):
        system = self.saving_to(folder)
        rarely = "--validate-interval 9999 --save-interval 9999"
        system.train(f"--max-update {updates} {rarely}", *flags)
        return system

    def generate(self, *flags, **options):
        return self._use("fairseq-generate --max-len-b 40 --num-workers 0", *flags, **options)

    def interactive(self, *flags, **options):
        return self._use("fairseq-interactive --max-len-b 40", *flags, **options)

    def validate(self, *flags, **options):
        return self._use("fairseq-validate --batch-size 8 --log-format json", *flags, **options)

    def _use(self, command, *flags, **options):
        common = [self.data, "--user-dir", PLUGIN, "--task", self.task, "--path", self.checkpoint]
        return run(command, common, *flags, **options)
