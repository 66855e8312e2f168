"""ProcGPT: finds how a step changes its entities (Gao et al. 2022, Eq. 1)."""
