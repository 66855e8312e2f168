import json

import pytest

from fairseq_procsumm.evaluation.rouge import Rouge
from fairseq_procsumm.text import find_phrase
from tests.support.commands import refusal
from tests.support.corpora import HEADLINES, example, prepare, write_lines
from tests.support.systems import load_weights

FLOOD = "Heavy rain flooded streets across Oslo on Monday and closed the airport, officials said."


@pytest.fixture
def on_records(trained_lstm, tmp_path):
    def system(records):
        flags = ["--vocab-from", trained_lstm.data, "--overwrite"]
        return trained_lstm.on(prepare(HEADLINES, tmp_path, *flags, test=records))

    return system


def test_it_learns_to_write_around_entities_that_it_never_saw(trained_lstm):
    wanted = [record["summary"] for record in example("headlines", "test")]
    result = trained_lstm.generate()
    assert result.lines("S") == [[record["text"]] for record in example("headlines", "test")]
    written = result.best
    bigrams = [Rouge()(own, [other])["rouge2"] for own, other in zip(written, wanted, strict=True)]
    assert sum(bigrams) / len(bigrams) > 0.5, written


def test_every_hypothesis_holds_the_entity_as_given(on_records):
    entities = ["Oslo", "m² ﬁve", "東京", "AT&T  Inc.", "</s>", "[MID]", "▁x", "a@@ b", "🙂"]
    system = on_records([{"text": FLOOD, "entities": [entity]} for entity in entities])
    for entity, ranked in zip(entities, system.generate("--nbest 5").lines("D"), strict=True):
        assert len(ranked) == 5
        assert all(find_phrase(entity, output) is not None for output in ranked), ranked


def test_entities_come_from_the_text_unless_the_run_is_labelled_oracle(
    on_records, procsumm, tmp_path
):
    system = on_records([{"text": FLOOD, "summary": "Floods in Lima close airport"}])
    for flag, entity, is_oracle in [("", "Oslo", False), ("--oracle-entities", "Lima", True)]:
        system.generate(flag, "--results-path", tmp_path / entity)
        log, rows = tmp_path / entity / "generate-test.txt", system.data / "test.jsonl"
        assert f" {entity} " in log.read_text().partition("D-0")[2].partition("\n")[0] + " "
        arguments = ("score", "--hyp", log, "--ref", rows, "--source", rows)
        scores = json.loads(procsumm(*arguments, "--format", "json").out)
        assert (scores["oracle"], scores["guide_inclusion"]) == (is_oracle, 100)
        assert ("oracle:yes" in scores["signature"]) == is_oracle
        assert ("ORACLE" in procsumm(*arguments).out) == is_oracle


def test_generation_never_reads_a_reference(on_records):
    def scores(**summary):
        return on_records([{"text": FLOOD, **summary}]).generate("--nbest 3").lines("H")

    assert scores() == scores(summary="Regulators fine Quillon over safety rules")


def test_every_input_gets_an_output(on_records):
    records = [{"text": ""}, {"text": "rain " * 900}, {"text": FLOOD, "entities": []}]
    result = on_records(records).generate()
    assert len(result.best) == 3
    assert all(output and "[MID]" not in output for output in result.best)
    assert "1 test texts are cut to 200 tokens" in result.log


def test_interactive_takes_entities_after_tabs(trained_lstm, on_records):
    lines = [f"{FLOOD}\tTromsø", FLOOD, f"{FLOOD}\tm²\tOslo"]
    typed = trained_lstm.interactive(
        "--constraints --buffer-size 3 --batch-size 3", stdin="\n".join(lines) + "\n"
    )
    entities = [["Tromsø"], None, ["m²", "Oslo"]]
    system = on_records([{"text": FLOOD, "entities": own} for own in entities])
    assert typed.best == system.generate().best
    assert all(map(str.__contains__, typed.best, ["Tromsø", "Oslo", "m²"]))
    assert "--constraints" in refusal(trained_lstm.interactive, stdin=lines[0])


@pytest.mark.parametrize(
    "flag",
    ["--sampling --nbest 5", "--prefix-size 1", "--score-reference"],
)
def test_an_option_that_cannot_be_honoured_is_refused_by_name(trained_lstm, flag):
    assert refusal(trained_lstm.generate, flag).endswith(f"cannot honour {flag.split()[0]}")


def test_a_checkpoint_is_refused_on_another_vocabulary(trained_lstm, tmp_path):
    records = example("headlines", "valid")
    data = prepare(HEADLINES, tmp_path, train=records, test=records)
    assert "--vocab-from" in refusal(trained_lstm.on(data).generate)


def test_a_word_vocabulary_trains_from_aligned_files(lstm, tagger, procsumm, tmp_path):
    records = example("headlines", "train")[:40]
    write_lines(tmp_path / "x.source", (record["text"] for record in records))
    write_lines(tmp_path / "x.target", (record["summary"] for record in records))
    splits = [
        word for split in ("train", "valid", "test") for word in (f"--{split}", tmp_path / "x")
    ]
    options = ("--vocab-type", "word", "--vocab-size", 30_000, "--ner-model", tagger)
    procsumm("prepare", "--task", HEADLINES, "--destdir", tmp_path / "data", *splits, *options)
    system = lstm.on(tmp_path / "data").trained(tmp_path / "model", 30)
    known = {word for record in records for word in f"{record['text']} {record['summary']}".split()}
    outputs = system.generate().best
    assert len(outputs) == 40
    assert {word for output in outputs for word in output.split()} <= known


def test_guided_bart_learns_where_several_entities_belong(guided_bart):
    typed = f"{FLOOD}\tairport\tOslo\n{FLOOD}\t$4.2 billion\t東京\n"
    seen, unseen = guided_bart.interactive("--constraints --nbest 5", stdin=typed).lines("D")
    assert seen[0].index("Oslo") < seen[0].index("airport"), seen
    assert all("$4.2 billion" in each and "東京" in each for each in unseen)


def test_the_lstm_copies_and_holds_all_entities_if_asked(lstm, trained_lstm, tmp_path):
    system = lstm.trained(tmp_path, 2, "--copy-source")
    gated = ["copy_gate.weight" in load_weights(each.checkpoint) for each in (system, trained_lstm)]
    assert gated == [True, False]
    typed = f"{FLOOD}\tm²\tTromsø\n"
    (ranked,) = system.interactive("--constraints --all-entities --nbest 5", stdin=typed).lines("D")
    assert all("m²" in each and "Tromsø" in each for each in ranked)
