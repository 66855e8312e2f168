"""What fairseq offers any task, for both of ours."""

import json
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from tests.support.commands import EXAMPLES, PLUGIN, refusal, run
from tests.support.corpora import write_lines
from tests.support.systems import load_weights

BY_ROUGE = "--best-checkpoint-metric rouge1 --maximize-best-checkpoint-metric"
LOSS_PARTS = {"esgs": ["ce_loss", "kl_loss", "bow_loss"], "lstm": ["left_loss", "right_loss"]}


@pytest.fixture(params=["esgs", "lstm"])
def name(request):
    return request.param


@pytest.fixture
def system(request, name, tmp_path):
    return request.getfixturevalue(name).saving_to(tmp_path / "model")


@pytest.fixture(params=["step_esgs", "global_esgs", "trained_lstm"])
def trained(request):
    return request.getfixturevalue(request.param)


def weights(system):
    return load_weights(system.checkpoint)


def test_a_resumed_run_ends_with_the_weights_of_an_unbroken_one(system, tmp_path):
    system.train("--max-update 10")
    broken = system.saving_to(tmp_path / "broken")
    broken.train("--max-update 6")
    resumed = broken.train("--max-update 10")
    assert [int(line["num_updates"]) for line in resumed.logged("train_inner")] == [7, 8, 9, 10]
    torch.testing.assert_close(weights(broken), weights(system), rtol=0, atol=0)


def test_validate_repeats_the_loss_of_training(system):
    during = system.train("--max-update 3").logged("valid")[-1]
    (after,) = system.validate().logged("valid")
    assert float(after["valid_loss"]) == pytest.approx(float(during["valid_loss"]), abs=2e-3)


def test_tensorboard_gets_each_part_of_the_loss(system, name, tmp_path):
    system.train(
        "--max-update 2 --eval-rouge --eval-rouge-max-len 5 --tensorboard-logdir", tmp_path
    )
    inner, valid = (EventAccumulator(str(tmp_path / t)).Reload() for t in ("train_inner", "valid"))
    for part in LOSS_PARTS[name]:
        assert [event.step for event in inner.Scalars(part)] == [1, 2]
    assert "rouge1" in valid.Tags()["scalars"]


def test_the_best_checkpoint_has_the_best_validation_rouge(system, procsumm, tmp_path):
    result = system.train(
        f"--max-update 40 {BY_ROUGE} --eval-rouge-max-len 12 --validate-interval 9999",
        "--save-interval 9999 --save-interval-updates 7",
    )
    scores = [float(line["valid_rouge1"]) for line in result.logged("valid")]
    assert len(set(scores)) > 1
    best = system.folder / "checkpoint_best.pt"
    generated = system.generate("--gen-subset valid --beam 1 --max-len-b 12 --path", best)
    log = write_lines(tmp_path / "log", [generated.out])
    scored = json.loads(procsumm("score", "--hyp", log, "--ref", log, "--format", "json").out)
    assert scored["rouge1"] == pytest.approx(max(scores), abs=0.01)


def test_choosing_the_lowest_rouge_is_refused(system):
    message = refusal(system.train, "--max-update 1 --best-checkpoint-metric rouge1")
    assert "--maximize-best-checkpoint-metric" in message


def test_hydra_trains_a_checkpoint_that_generates(system, name, bart):
    config, overrides = ("esgs", [f"model.bart={bart}"]) if name == "esgs" else ("lr_lstm", [])
    run(
        f"fairseq-hydra-train --config-name {config} --config-dir",
        EXAMPLES / "hydra",
        [f"common.user_dir={PLUGIN}", f"task.data={system.data}", *overrides],
        [f"checkpoint.save_dir={system.folder}", "+task.eval_rouge_max_len=4"],
        "optimization.max_update=2 lr_scheduler.warmup_updates=1",
    )
    assert len(system.generate("--max-len-b 4").best) == (10 if name == "esgs" else 8)


def test_two_processes_train_and_resume_on_gloo(system, name):
    def torchrun(updates):
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            port = free.getsockname()[1]
        command = [
            *(sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2"),
            *("--master-addr", "127.0.0.1", "--master-port", str(port), "--no-python"),
            str(Path(sys.executable).with_name("fairseq-train")),
            *system.training_arguments(),
            *f"--max-update {updates} --cpu --eval-rouge --eval-rouge-max-len 4".split(),
            *("--distributed-backend", "gloo", "--ddp-backend", "legacy_ddp"),
            "--load-checkpoint-on-all-dp-ranks",
        ]
        done = subprocess.run(command, capture_output=True, text=True, check=False, timeout=240)
        assert done.returncode == 0, done.stderr[-3000:]
        return done.stdout + done.stderr

    assert "training on 2 devices" in torchrun(3)
    assert "@ 3 updates" in torchrun(4)
    assert len(system.generate("--max-len-b 4").best) == (10 if name == "esgs" else 8)


def test_loader_workers_give_the_same_training(system, tmp_path):
    system.train("--max-update 3")
    other = system.saving_to(tmp_path / "other")
    other.train("--max-update 3 --num-workers 2")
    torch.testing.assert_close(weights(other), weights(system), rtol=0, atol=0)


def test_shards_by_rank_add_up_to_the_whole(trained, procsumm, tmp_path):
    whole = trained.generate("--batch-size 2")
    shards = [
        trained.generate(f"--batch-size 2 --distributed-world-size 2 --distributed-rank {rank}")
        for rank in (1, 0)
    ]
    assert all(0 < len(shard.best) < len(whole.best) for shard in shards)
    joined = whole._replace(out=shards[0].out + shards[1].out)
    assert joined.best == whole.best


def test_output_does_not_depend_on_the_batch(trained):
    options = "--beam 3 --nbest 3 --max-len-a 0.2 --max-len-b 6 --required-batch-size-multiple 1"
    alone = trained.generate(options, "--batch-size 1")
    assert alone.lines("D") == trained.generate(options, "--batch-size 64").lines("D")


def test_half_precision_keeps_the_greedy_summaries_close(trained):
    exact, half = (trained.generate("--beam 1 --max-len-b 3", flag).best for flag in ("", "--fp16"))
    assert sum(map(str.__eq__, exact, half)) > len(exact) / 2


def test_a_checkpoint_of_the_other_task_is_refused(global_esgs, trained_lstm):
    assert "takes lr_lstm or guided_bart models" in refusal(
        trained_lstm.generate, "--path", global_esgs.checkpoint
    )
    assert "was prepared for --task" in refusal(trained_lstm.on(global_esgs.data).generate)
