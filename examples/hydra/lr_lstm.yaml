# @package _group_
# fairseq-hydra-train --config-dir examples/hydra --config-name lr_lstm \
#   common.user_dir="$(procsumm user-dir)" task.data=/absolute/path
common:
  user_dir: ???
  log_format: simple
task:
  _name: entity_guided_summ
  data: ???
model:
  _name: lr_lstm
criterion:
  _name: weighted_lr
  alpha: 0.5
optimizer:
  _name: adam
lr_scheduler:
  _name: polynomial_decay
  warmup_updates: 200
optimization:
  lr: [3e-3]
  clip_norm: 1.0
  max_update: 4000
dataset:
  batch_size: 64
  num_workers: 0
checkpoint:
  no_epoch_checkpoints: true
  best_checkpoint_metric: rouge1
  maximize_best_checkpoint_metric: true
