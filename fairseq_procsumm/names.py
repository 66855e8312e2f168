"""Names that both fairseq and the torch-free command line need."""

PROCEDURE_TASK = "procedural_summarization"
HEADLINE_TASK = "entity_guided_summ"

STEP_VIEW, GLOBAL_VIEW = "step", "global"

NO_TRACKER = "none"
LEARNED_SELECTOR, FREQUENCY_RULE = "learned", "frequent"

# The options of fairseq's search that an exported model can carry.
DECODING_OPTIONS = {"lenpen": float, "min_len": int, "max_len_b": int, "no_repeat_ngram_size": int}

# Starts every S- line of an oracle run, where `procsumm score` looks for it.
ORACLE_MARK = "[oracle entities]"
ORACLE_NOTICE = "ORACLE: the guiding entities come from the references"
