"""Lets an unmodified fairseq 0.12.2 run on current Python and torch.

`import fairseq` fails before `--user-dir` is read, so a `.pth` file loads this module when Python
starts. It imports next to nothing and waits until fairseq or hydra is imported.
"""

from __future__ import annotations

import sys

TYPE_CHECKING = False  # importing `typing` would slow every interpreter start
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

_PACKAGES = ("fairseq", "hydra")


def _make_configs_hashable() -> None:
    """Python 3.11 refuses unhashable dataclass defaults, and both packages use configs as such."""
    import dataclasses

    module: Any = dataclasses
    process_class = module._process_class

    def process_config(cls: type, *args: Any, **kwargs: Any) -> Any:
        made = process_class(cls, *args, **kwargs)
        if made.__module__.partition(".")[0] in _PACKAGES and made.__hash__ is None:
            made.__hash__ = object.__hash__
        return made

    module._process_class = process_config


def _restore_find_module() -> None:
    """hydra finds its plugins with a method that Python 3.12 removed."""
    from importlib.machinery import FileFinder

    def find_module(finder: FileFinder, name: str) -> Any:
        spec = finder.find_spec(name)
        return spec and spec.loader

    if not hasattr(FileFinder, "find_module"):
        FileFinder.find_module = find_module  # type: ignore[attr-defined,method-assign,assignment]


def _adapt_to_torch() -> None:
    import argparse

    import torch
    from fairseq.modules.transformer_layer import TransformerEncoderLayerBase

    # Checkpoints hold their options in a Namespace. Safe loading stays on.
    torch.serialization.add_safe_globals([argparse.Namespace])
    # The BetterTransformer path calls a private torch function whose signature has changed.
    TransformerEncoderLayerBase.can_use_fastpath = property(lambda _: False, lambda _, __: None)


class _Finder:
    python_is_adapted = False

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        # pytest loads hydra with a finder of its own, so only hydra's own imports come by here.
        if not self.python_is_adapted and (name in _PACKAGES or "hydra" in sys.modules):
            self.python_is_adapted = True
            _make_configs_hashable()
            _restore_find_module()
        if name != "fairseq":
            return None
        others = (finder for finder in sys.meta_path if not isinstance(finder, _Finder))
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec is None or spec.loader is None:
            return spec
        loader: Any = spec.loader
        execute = loader.exec_module

        def exec_module(module: ModuleType) -> None:
            execute(module)
            _adapt_to_torch()

        loader.exec_module = exec_module
        return spec


sys.meta_path.insert(0, _Finder())
