import pytest

from fairseq_procsumm.modules.int8 import cpu_has_int8

needs_int8 = pytest.mark.skipif(not cpu_has_int8(), reason="needs an x86 processor with AVX2")
FAST = "--cpu-int8" * cpu_has_int8()  # what makes fairseq-generate do as `procsumm` does
