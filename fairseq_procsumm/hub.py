"""Finds a pretrained model's files, in a folder or on the Hugging Face hub."""

from pathlib import Path

from fairseq_procsumm.errors import InputError

BART_BASE = "facebook/bart-base"
BERT_BASE = "google-bert/bert-base-uncased"
DISTILGPT2 = "distilbert/distilgpt2"

# Low-rank weights fit one version of their base, and figures should be repeatable.
_TESTED_REVISIONS = {
    BART_BASE: "aadd2ab0ae0c8268c7c9693540e9904811f36177",
    BERT_BASE: "86b5e0934494bd15c9632b12f734a8a67f723594",
    DISTILGPT2: "2290a62682d06624634c1f46a6ad5be0f47f38aa",
    "dslim/bert-base-NER": "d1a3e8f13f8c3566299d95fcfc9a8d2382a9affc",
    "dslim/bert-base-NER-uncased": "301540b48433e31000058882c971ddd7bc726547",
}


def name_and_revision(model: str) -> tuple[str, str | None]:
    """model: a folder, a hub name, or NAME@REVISION."""
    if Path(model).is_dir():
        return model, None
    name, _, revision = model.partition("@")
    return name, revision or _TESTED_REVISIONS.get(name)


def with_revision(model: str) -> str:
    """A name that will still mean these files: NAME@COMMIT, or a folder's absolute path."""
    if Path(model).is_dir():
        return str(Path(model).resolve())
    commit = model_file(model, "config.json").parent.name  # the hub's cache has a folder for each
    return f"{name_and_revision(model)[0]}@{commit}"


def model_file(model: str, name: str) -> Path:
    """The file `name` of `model`, a folder or a hub name; downloaded if need be."""
    if Path(model).is_dir():
        if not (Path(model) / name).is_file():
            raise InputError(f"{model}: the model folder has no {name}")
        return Path(model) / name

    from huggingface_hub import hf_hub_download

    repository, revision = name_and_revision(model)
    try:
        return Path(hf_hub_download(repository, name, revision=revision))
    except Exception as error:  # the hub client raises its HTTP library's errors as well
        raise unavailable(model, error) from None


def unavailable(model: str, error: Exception) -> InputError:
    cause = str(error).strip().partition("\n")[0]
    return InputError(f"cannot load {model}, as a folder or from the Hugging Face hub: {cause}")
