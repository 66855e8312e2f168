"""Where a model runs."""

import torch

from fairseq_procsumm.errors import InputError


def cpu_has(*features: str) -> bool:
    """Any of them."""
    capabilities = torch.cpu.get_capabilities()
    return any(capabilities.get(name) for name in features)


def chosen_device(name: str | None = None) -> str:
    """`name`, if torch can use it. By default a GPU, if there is one."""
    if name is None:
        return "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.zeros(1, device=name).item()
    except Exception as error:  # each backend fails in its own way
        raise InputError(f"cannot use the device {name}: {str(error).splitlines()[0]}") from None
    return name
