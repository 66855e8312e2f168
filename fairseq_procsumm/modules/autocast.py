"""bf16 autocast on CPUs. fairseq's own --bf16 means TPUs."""

from fairseq_procsumm.devices import cpu_has


def cpu_has_bf16() -> bool:
    """Whether the processor multiplies bf16 itself; where it is emulated, fp32 is faster."""
    return cpu_has("avx512_bf16", "amx_bf16", "bf16")
