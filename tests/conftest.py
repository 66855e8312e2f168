import os

os.environ["OMP_NUM_THREADS"] = "1"  # tiny models lose time to threads
os.environ["HF_HUB_OFFLINE"] = "1"  # the tests build their own models
os.environ["HF_HUB_CACHE"] = f"{os.devnull}/hub"  # and cannot lean on earlier downloads
os.environ["CUDA_VISIBLE_DEVICES"] = ""

import pytest
from hypothesis import HealthCheck, settings

from fairseq_procsumm.cli.main import main
from tests.support.commands import Result
from tests.support.corpora import HEADLINES, PROCEDURES, example, prepare, write_json_lines
from tests.support.systems import System
from tests.support.tiny_models import save_bart, save_gpt2, save_tagger

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")

SPLITS = ("train", "valid", "test")


@pytest.fixture
def procsumm(capsys, caplog):
    """The command, in this process. Each argument is taken as it is."""

    def call(*arguments, check=True):
        caplog.clear()
        code = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        assert not check or code == 0, err
        return Result(code, out, caplog.text + err)

    return call


@pytest.fixture(scope="session")
def bart(tmp_path_factory):
    return save_bart(tmp_path_factory.mktemp("bart"))


@pytest.fixture(scope="session")
def tagger(tmp_path_factory):
    return save_tagger(tmp_path_factory.mktemp("tagger"))


@pytest.fixture(scope="session")
def esgs(tmp_path_factory, bart):
    """Untrained. The test split is the first three training procedures."""
    train, valid = example("procedures", "train"), example("procedures", "valid")
    folder = tmp_path_factory.mktemp("procedures")
    data = prepare(PROCEDURES, folder, "--bart", bart, train=train, valid=valid, test=train[:3])
    flags = (
        f"--arch esgs_bart --criterion ce_kl_bow --bart {bart} --graph-dim 16 --graph-heads 2 "
        "--lr 5e-3 --batch-size 8 --cpu-bf16 never"
    )
    return System(PROCEDURES, data, flags)


@pytest.fixture(scope="session")
def lstm(tmp_path_factory, tagger):
    """Untrained."""
    splits = {split: example("headlines", split) for split in SPLITS}
    data = prepare(HEADLINES, tmp_path_factory.mktemp("headlines"), "--ner-model", tagger, **splits)
    flags = (
        "--arch lr_lstm --criterion weighted_lr --embed-dim 32 --encoder-hidden-dim 24 "
        "--decoder-hidden-dim 48 --attention-dim 24 --entity-dim 8 --dropout 0.1 "
        "--lr 1e-2 --batch-size 25"
    )
    return System(HEADLINES, data, flags)


@pytest.fixture(scope="session")
def step_esgs(tmp_path_factory, esgs, bart):
    """Overfitted on the three procedures of its test split."""
    folder, few = tmp_path_factory.mktemp("step"), example("procedures", "train")[:3]
    data = prepare(PROCEDURES, folder, "--bart", bart, **dict.fromkeys(SPLITS, few))
    return esgs.on(data).trained(folder, 120, "--view step --fine-tune full --batch-size 10")


@pytest.fixture(scope="session")
def global_esgs(tmp_path_factory, esgs):
    return esgs.trained(tmp_path_factory.mktemp("global"), 100, "--view global")


@pytest.fixture(scope="session")
def gpt2(tmp_path_factory):
    return save_gpt2(tmp_path_factory.mktemp("gpt2"))


@pytest.fixture(scope="session")
def tracker(tmp_path_factory, gpt2):
    """A checkpoint, overfitted on the first training procedure."""
    folder = tmp_path_factory.mktemp("tracker")
    for split in ("train", "valid"):
        write_json_lines(folder / f"{split}.jsonl", example("procedures", "train")[:1])
    flags = f"--arch procgpt --criterion model --gpt2 {gpt2} --lr 1e-2 --batch-size 8"
    return (
        System("state_tracking", folder, flags).trained(folder, 120, "--cpu-bf16 never").checkpoint
    )


@pytest.fixture(scope="session")
def trained_lstm(tmp_path_factory, lstm):
    return lstm.trained(tmp_path_factory.mktemp("lstm"), 240)


@pytest.fixture(scope="session")
def guided_bart(tmp_path_factory, lstm, bart):
    flags = f"--arch guided_bart --bart {bart} --fine-tune full --criterion weighted_lr"
    system = lstm.with_flags(f"{flags} --cpu-bf16 never --lr 5e-3 --batch-size 12")
    return system.trained(tmp_path_factory.mktemp("guided"), 160)
