import json
import random

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import GPT2LMHeadModel

from fairseq_procsumm.data.prepared import PreparedFolder
from fairseq_procsumm.records import Procedure, State, Step
from fairseq_procsumm.stored_models import StoredModel
from fairseq_procsumm.tracking import states
from fairseq_procsumm.tracking.network import PROMPT_TOKENS, TrackerNetwork
from fairseq_procsumm.tracking.state_lines import parse_state_line, state_line, teaching_order
from fairseq_procsumm.tracking.states import StateFinder, TrackerOptions
from fairseq_procsumm.tracking.tracker import Tracker
from tests.support.corpora import PROCEDURES, example, step, write_json_lines
from tests.support.tiny_models import save_gpt2

RECORDS = example("procedures", "train")[:4]
BARE = [{**each, "steps": [{**s, "states": None} for s in each["steps"]]} for each in RECORDS]
TEXTS = [s["text"] for each in RECORDS for s in each["steps"]]


@pytest.fixture
def prepare(procsumm, tmp_path, bart, tracker):
    def call(*flags, records=BARE, **options):
        file = write_json_lines(tmp_path / "in.jsonl", records)
        common = ("--train", file, "--test", file, "--destdir", tmp_path / "data", "--bart", bart)
        return procsumm(
            *("prepare", "--task", PROCEDURES, "--overwrite", "--tracker", tracker),
            *common,
            *flags,
            **options,
        )

    return call


@pytest.fixture
def tracked(monkeypatch):
    """The texts of each call of the tracker."""
    calls, write = [], Tracker.__call__

    def spy(self, texts, **options):
        calls.append(texts)
        return write(self, texts, **options)

    monkeypatch.setattr(Tracker, "__call__", spy)
    return calls


def stored(tmp_path, split="test"):
    rows = PreparedFolder(tmp_path / "data", task=PROCEDURES).split(split)
    return [rows[index]["record"] for index in range(len(rows))]


def test_gpt2_equals_transformers_whole_and_step_by_step(gpt2):
    network = TrackerNetwork(str(gpt2), low_rank=2).requires_grad_(False)
    rows = [network.encode("Fill the kettle with water."), network.encode("Stir it.")]
    reference = GPT2LMHeadModel.from_pretrained(gpt2).transformer.requires_grad_(False)
    expected = [reference(torch.tensor([row])).last_hidden_state[0] for row in rows]
    features, packing, caches = network.read([row[:-1] for row in rows])
    close = {"atol": 1e-4, "rtol": 1e-4}
    torch.testing.assert_close(features, torch.cat([each[:-1] for each in expected]), **close)
    caches = [torch.nn.functional.pad(cache, (0, 0, 0, 3)) for cache in caches]
    seen = torch.nn.functional.pad(packing.present, (0, 1), value=True)
    last = network.gpt2.step(torch.tensor([row[-1] for row in rows]), caches, seen)
    torch.testing.assert_close(last, torch.stack([each[-1] for each in expected]), **close)


def test_a_long_step_is_read_to_the_end_of_a_sentence(gpt2):
    network = TrackerNetwork(str(gpt2), low_rank=2)
    prompt = network.prompt("Fill the kettle with water. " * 1000)
    assert PROMPT_TOKENS / 2 < len(prompt) <= PROMPT_TOKENS + 2
    assert network.tokenizer.decode(prompt).endswith(" water.\n")
    assert network.prompt("<|endoftext|>").count(network.end) == 1


PHRASES = st.text("abc d'", max_size=8).map(lambda text: " ".join(text.split()))


@given(PHRASES.filter(lambda text: text.strip("' ")), PHRASES, PHRASES, PHRASES)
def test_a_line_reads_back(entity, before, after, attribute):
    state = State(entity, before, after, {"attribute": attribute} if attribute else {})
    assert parse_state_line(state_line(state).removesuffix("\n")) == state


@given(st.lists(st.sampled_from([":", " was", " ->", "\n"]) | st.text(max_size=3)).map("".join))
def test_whatever_the_model_writes_gives_a_valid_record(written):
    finder = StateFinder(TrackerOptions())
    finder._write = lambda texts: [written]
    (found,) = finder([Procedure((Step("Stir."),))])
    assert Procedure.from_json(json.loads(json.dumps(found.to_json()))) == found


def test_repeats_unmentioned_entities_and_malformed_lines_are_left_out():
    finder = StateFinder(TrackerOptions())
    finder._write = lambda texts: [
        " egg: was raw -> set\n the egg: state was raw -> set\n pan: was cold -> hot\n ?\n egg: w",
        " pan: was cold -> hot\n",
    ]
    (found,) = finder([Procedure((Step("Fry the eggs."), Step("Wait.")))])
    expected = [(State("egg", "raw", "set"),), (State("pan", "cold", "hot"),)]
    assert ([each.states for each in found.steps], finder.malformed) == (expected, 2)


def test_named_entities_are_taught_first_and_second_changes_last():
    given = Step.from_json(step("Put the Egg in the pan.", "hand", "pan", "egg a b", "egg a b"))
    order = teaching_order([given], random.Random(0))
    assert [state.entity for state in order] == ["egg", "pan", "hand", "egg"]


def test_prepare_finds_what_was_learned_and_keeps_given_states(prepare, tmp_path):
    own = {"summary": "Rest.", "steps": [step("Wait.", "cook tired rested"), step("Sit.")]}
    prepare("--max-states", 1, records=[BARE[0], own])
    found, kept = stored(tmp_path)
    assert kept == own
    for mine, gold in zip(found["steps"], RECORDS[0]["steps"], strict=True):
        assert len(mine["states"]) == 1
        assert mine["states"][0] in gold["states"]


def test_a_step_is_tracked_alike_in_any_batch_and_from_an_export(procsumm, tracker, tmp_path):
    procsumm("export", tracker, tmp_path / "tracker", "--precision", "fp32")
    one, other = (Tracker(StoredModel.read(p, "procgpt")) for p in (tracker, tmp_path / "tracker"))
    assert one(TEXTS[:6], lines=2) == [other([text], lines=2)[0] for text in TEXTS[:6]]


def test_an_interrupted_run_resumes(prepare, tracked, tmp_path, monkeypatch):
    spy = Tracker.__call__

    def interrupted(self, texts, **options):
        if len(tracked) == 2:
            raise KeyboardInterrupt
        return spy(self, texts, **options)

    monkeypatch.setattr(states, "_CHUNK_STEPS", 4)
    monkeypatch.setattr(Tracker, "__call__", interrupted)
    assert prepare("--max-states", 1, check=False).code == 130
    monkeypatch.setattr(Tracker, "__call__", spy)
    prepare("--max-states", 1)
    assert [text for call in tracked for text in call] == TEXTS


def test_shards_share_the_work(prepare, tracked, tmp_path):
    for shard in ("1/2", "2/2"):
        prepare("--shard", shard, "--max-states", 1)
    assert [0 < len(call) < len(TEXTS) for call in tracked] == [True, True]
    prepare("--max-states", 1)
    assert sorted(text for call in tracked for text in call) == sorted(TEXTS)
    joined = stored(tmp_path)
    prepare("--max-states", 1)
    assert stored(tmp_path) == joined


def test_only_training_procedures_need_entities(prepare, tmp_path):
    records = [{"summary": "s", "steps": [step("x", *names)]} for names in ("ab", "aA", "")]
    assert "left out 2 of 3" in prepare("--min-entities", 2, records=records).err
    assert [len(stored(tmp_path, split)) for split in ("train", "test")] == [1, 3]
    assert "lower --min-entities" in prepare("--min-entities", 3, records=records, check=False).err


def test_wrong_trackers_are_refused(prepare, global_esgs, tmp_path):
    causes = {
        ("--tracker", "absent"): "absent: no such file",
        ("--tracker", global_esgs.checkpoint): "holds esgs_bart, not procgpt",
        ("--gpt2", save_gpt2(tmp_path / "other", seed=1)): "was not trained over",
        ("--max-states", 0): "from 1 to 16",
    }
    for flags, cause in causes.items():
        assert cause in prepare(*flags, check=False).err
