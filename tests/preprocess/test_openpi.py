import pytest

from fairseq_procsumm.errors import InputError
from fairseq_procsumm.records import State, Step
from preprocess.openpi import procedures
from tests.support.corpora import write_json_lines

PAGE = "www.wikihow.com/Brew-Gran&#x27;s-Tea"
HOT = State("pot of water", "cold", "very hot", {"attribute": "heat"})


def test_questions_become_steps_and_answers_states(tmp_path):
    questions = [
        {"id": f"{PAGE}||2", "question": "Boil it. Boil more. Now, what happens?"},
        {"id": f"{PAGE}||1", "question": "Boil it. Now, what happens?"},
    ]
    sentence = "heat of pot of water was cold before and very hot afterwards."
    answers = [
        {"id": f"{PAGE}||1", "answers": [sentence, "steam rose"]},
        {"id": f"{PAGE}||2", "answers": ["There will be no change."]},
    ]
    files = [write_json_lines(tmp_path / "q", questions), write_json_lines(tmp_path / "a", answers)]
    (procedure,) = procedures(*files)
    assert procedure.title == "How to Brew Gran's Tea"
    assert procedure.steps == (
        Step("Boil it.", states=(HOT,), extra={"other_changes": ["steam rose"]}),
        Step("Boil more.", states=()),
    )
    with pytest.raises(InputError, match="no answers for step 2"):
        list(procedures(files[0], write_json_lines(tmp_path / "a", answers[:1])))


def test_openpi_c_lists_the_entity_first(tmp_path):
    answers = [["pot of water", "heat", "cold", "very hot"]]
    file = write_json_lines(tmp_path / "c", [{"id": [PAGE, 1], "query": "Go.", "answers": answers}])
    assert next(procedures(file, file)).steps == (Step("Go.", states=(HOT,)),)
