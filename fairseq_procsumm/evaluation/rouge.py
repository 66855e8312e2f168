from rouge_score import rouge_scorer
ROUGE_NAMES=("rouge1","rouge2","rougeL")
_s=rouge_scorer.RougeScorer(list(ROUGE_NAMES),use_stemmer=True)
def rouge_scores(h,refs):
    r=_s.score(refs[0],h); return [r[n].fmeasure for n in ROUGE_NAMES]
