"""bf16 autocast on CPUs. fairseq's own --bf16 means TPUs."""

import torch


def cpu_has_bf16() -> bool:
    """Whether the processor multiplies bf16 itself; where it is emulated, fp32 is faster."""
    capabilities = torch.cpu.get_capabilities()
    return any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))
