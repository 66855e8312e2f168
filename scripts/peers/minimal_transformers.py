"""The least that a transformers user would write. Usage: minimal_transformers.py MODEL STEP..."""

import sys

from transformers import AutoTokenizer, BartForConditionalGeneration

tokenizer = AutoTokenizer.from_pretrained(sys.argv[1])
model = BartForConditionalGeneration.from_pretrained(sys.argv[1])
inputs = tokenizer(sys.argv[2:], padding=True, return_tensors="pt")
tokens = model.generate(**inputs, num_beams=4, min_new_tokens=6, max_new_tokens=42)
print(*tokenizer.batch_decode(tokens, skip_special_tokens=True), sep="\n")
