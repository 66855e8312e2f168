"""The shipped files. Running them needs their base models, so the quickstart does that."""

import re

import pytest

from fairseq_procsumm.models.model_files import ModelFile
from fairseq_procsumm.pretrained import HEADLINER, SUMMARIZERS, TRACKER, model_path
from fairseq_procsumm.stored_models import StoredModel

NAMES = (TRACKER, *SUMMARIZERS.values())


def test_together_they_fit_the_budget():
    assert sum(model_path(name).stat().st_size for name in NAMES) <= 28_000_000
    assert model_path(HEADLINER).stat().st_size <= 8_000_000


@pytest.mark.parametrize("name", [*NAMES, HEADLINER])
def test_each_opens_and_names_its_base_as_its_card_does(name):
    options = StoredModel.read(name, "esgs_bart", "guided_bart", "procgpt").options
    base = re.fullmatch(r"([\w/-]+)@[0-9a-f]{40}", options.get("bart") or options["gpt2"])
    assert base[1] in model_path(name).with_suffix(".md").read_text(encoding="utf-8")


@pytest.mark.parametrize(("view", "name"), SUMMARIZERS.items())
def test_each_view_has_its_model(view, name):
    config = ModelFile.read(name).config
    assert (config.view, config.no_title) == (view, view == "global")
