# @package _group_
# fairseq-hydra-train --config-dir examples/hydra --config-name esgs \
#   common.user_dir="$(procsumm user-dir)" task.data=/absolute/path
common:
  user_dir: ???
  log_format: simple
task:
  _name: procedural_summarization
  data: ???
  view: step
model:
  _name: esgs_bart
  bart: facebook/bart-base
  fine_tune: low_rank
criterion:
  _name: ce_kl_bow
optimizer:
  _name: adam
lr_scheduler:
  _name: polynomial_decay
  warmup_updates: 30
optimization:
  lr: [5e-4]
  clip_norm: 1.0
  max_update: 600
dataset:
  batch_size: 16
  num_workers: 0
checkpoint:
  no_epoch_checkpoints: true
