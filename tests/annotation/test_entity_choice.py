import math

import pytest

from fairseq_procsumm.annotation.entity_choice import EntitySelector, features
from fairseq_procsumm.errors import InputError
from fairseq_procsumm.records import Entity
from scripts.train_selector import fit

TEXT = "Norway's airports closed on Monday, Quillon said."
ENTITIES = (Entity("Norway", "LOC"), Entity("Quillon", "ORG"))
SELECTOR = EntitySelector({"always": -math.log(3), "type ORG before said": math.log(12)})


def test_probabilities_and_choices():
    assert SELECTOR.probabilities(TEXT, ENTITIES) == pytest.approx([1 / 4, 4 / 5])
    assert SELECTOR(TEXT, ENTITIES, threshold=0.2) == ENTITIES[::-1]
    assert SELECTOR(TEXT, ENTITIES, threshold=0.9) == ()
    assert SELECTOR(TEXT, ENTITIES, threshold=0.5) == ENTITIES[1:]


def test_case_and_tokenization_change_no_feature():
    lowered = [Entity(each.text.lower(), each.type) for each in ENTITIES]
    tokenized = "norway 's airports closed on monday , quillon said ."
    assert features(tokenized, lowered) == features(TEXT, ENTITIES)


def test_training_finds_the_frequencies_and_survives_its_file(tmp_path):
    fit([["a"]] * 4 + [["b"]] * 4, [1, 1, 1, 0, 1, 0, 0, 0], penalty=0).save(tmp_path / "file")
    expected = {"a": math.log(3), "b": -math.log(3)}
    assert EntitySelector.load(tmp_path / "file").weights == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize(
    ("content", "cause"),
    [("[]", "not an entity selector"), ('{"format_version": 2}', "upgrade fairseq-procsumm")],
)
def test_other_files_are_refused(tmp_path, content, cause):
    (tmp_path / "file").write_text(content)
    with pytest.raises(InputError, match=cause):
        EntitySelector.load(tmp_path / "file")


def test_the_shipped_one_prefers_the_subject_to_the_speaker():
    subject, speaker = EntitySelector.load().probabilities(TEXT, ENTITIES)
    assert subject > speaker
