import copy
import shutil

import pytest

from tests.support.commands import refusal
from tests.support.corpora import PROCEDURES, example, prepare, step
from tests.support.marks import needs_int8
from tests.support.systems import load_weights
from tests.support.tiny_models import save_bart

SEEN = example("procedures", "train")[:3]
STEP_SUMMARIES = [each["summary"] for procedure in SEEN for each in procedure["steps"]]


def scores(result):
    return sorted(line for line in result.out.splitlines() if line.startswith(("H-", "P-")))


def test_step_view_reproduces_what_it_overfitted(step_esgs):
    result = step_esgs.generate("--beam 1")
    assert result.best == STEP_SUMMARIES
    assert result.lines("T") == [[summary] for summary in STEP_SUMMARIES]
    assert result.lines("S")[1] == [f"{SEEN[0]['title']} | {SEEN[0]['steps'][1]['text']}"]


def test_low_rank_weights_alone_learn_the_summaries(global_esgs, esgs, tmp_path):
    start = esgs.trained(tmp_path, 1, "--view global --lr 1e-9")
    before, after = (
        float(system.validate("--valid-subset test").logged("test")[0]["test_ce_loss"])
        for system in (start, global_esgs)
    )
    assert after < before / 2
    assert global_esgs.generate().best != start.generate().best


def test_a_low_rank_checkpoint_holds_only_what_was_trained(global_esgs, step_esgs):
    def bart_weights(system):
        names = load_weights(system.checkpoint)
        return {name.rpartition(".")[2] for name in names if ".bart." in name}

    assert bart_weights(global_esgs) == {"up", "down"}
    assert bart_weights(step_esgs) == {"weight", "bias", "logits_bias"}


def test_a_checkpoint_remembers_its_view(global_esgs):
    assert global_esgs.generate().lines("T") == [[each["summary"]] for each in SEEN]
    assert "trained for --view global" in refusal(global_esgs.generate, "--view step")


def test_resuming_in_the_other_view_is_refused(global_esgs, tmp_path):
    shutil.copytree(global_esgs.folder, tmp_path / "copy")
    result = global_esgs.saving_to(tmp_path / "copy").train("--max-update 101", check=False)
    assert result.code != 0
    assert "view is global, not step" in result.err


def test_low_rank_weights_are_refused_over_another_bart(global_esgs, tmp_path):
    overrides = repr({"bart": str(save_bart(tmp_path, seed=1))})
    assert "base model" in refusal(global_esgs.generate, ["--model-overrides", overrides])


@pytest.mark.parametrize("name", ["step_esgs", "global_esgs"])
def test_generation_never_reads_a_reference(request, name, bart, tmp_path):
    system, bare = request.getfixturevalue(name), copy.deepcopy(SEEN)
    for holder in (*bare, *(each for procedure in bare for each in procedure["steps"])):
        del holder["summary"]
    blind = system.on(prepare(PROCEDURES, tmp_path, "--bart", bart, test=bare))
    assert scores(blind.generate()) == scores(system.generate())
    assert "--prefix-size" in refusal(system.generate, "--prefix-size 2")


def test_scoring_a_reference_agrees_with_decoding_it(step_esgs):
    def token_scores(result):
        rows = [[float(score) for score in row[0].split()] for row in result.lines("P")]
        return [score for row in rows for score in row]

    decoded, scored = step_esgs.generate("--beam 1"), step_esgs.generate("--score-reference")
    assert token_scores(scored) == pytest.approx(token_scores(decoded), abs=2e-3)


@pytest.mark.parametrize(
    ("flag", "parts"),
    [
        ("--no-state-attention", "ce kl bow"),
        ("--no-kl-loss", "ce bow"),
        ("--no-bow-loss", "ce kl"),
        ("--no-entity-path", "ce kl bow"),
        ("--no-step-path", "ce kl bow"),
        ("--plain-bart", "ce"),
        ("--bart-ctx", "ce"),
        (
            "--add-to-tokens --naming-weight 0.1 --no-title --train-step-tokens 5",
            "ce kl bow naming",
        ),
        ("--node-pooling first --train-string-encoder --graph-layers 2", "ce kl bow"),
    ],
)
def test_each_variant_trains_and_generates(esgs, tmp_path, flag, parts):
    system = esgs.saving_to(tmp_path)
    (logged,) = system.train("--max-update 1", flag).logged("train_inner")
    assert [name.removesuffix("_loss") for name in logged if "_loss" in name] == parts.split()
    assert len(system.generate("--max-len-b 3").best) == len(STEP_SUMMARIES)


@pytest.mark.parametrize(
    "flag", ["--cpu-bf16 always", pytest.param("--cpu-int8", marks=needs_int8)]
)
def test_cheaper_arithmetic_changes_the_loss_only_slightly(esgs, tmp_path, flag):
    def losses(flag):
        result = esgs.saving_to(tmp_path / f"model{flag}").train("--max-update 6", flag)
        return [float(line["loss"]) for line in result.logged("train_inner")]

    exact, rounded = losses(""), losses(flag)
    assert rounded != exact
    assert rounded == pytest.approx(exact, rel=0.02)


@pytest.mark.parametrize(("name", "outputs"), [("step_esgs", 44), ("global_esgs", 4)])
def test_odd_procedures_each_get_their_output(request, name, outputs, bart, tmp_path):
    procedures = [
        {"steps": ["A single bare step with </s> and <pad> in it."]},
        {"steps": [step("Stir. " * 500, "soup"), step("Nothing changes.")]},
        {"title": "word " * 100, "steps": [step("Wait.", "soup")]},
        {"steps": [step(f"Stir the soup {n} times.", "soup cold warm") for n in range(40)]},
    ]
    data = prepare(PROCEDURES, tmp_path, "--bart", bart, "--tracker=none", test=procedures)
    result = request.getfixturevalue(name).on(data).generate("--batch-size 2 --max-len-b 5")
    assert len(result.best) == outputs
    assert "1 test steps are cut" in result.log
    assert "1 test titles are cut" in result.log
    assert "</s> and <pad>" in result.lines("S")[0][0]


def test_interactive_agrees_with_generate(global_esgs, bart, tmp_path):
    steps = [[each["text"] for each in procedure["steps"]] for procedure in SEEN]
    records = [{"steps": own} for own in steps]
    data = prepare(PROCEDURES, tmp_path, "--bart", bart, "--tracker=none", test=records)
    typed = global_esgs.interactive(stdin="".join("\t".join(own) + "\n" for own in steps))
    assert typed.best == global_esgs.on(data).generate().best
