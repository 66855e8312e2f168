import pytest

from fairseq_procsumm.evaluation.news_doubts import NewsSource

TEXT = "The Austrian Prime Minister told the European Union that Iraqi and US teams lost 3 - 1."


@pytest.mark.parametrize(
    ("headline", "lacking"),
    [
        ("Austria's PM tells EU that Iraq and U.S. lost 3-1", []),
        ("Teams from Australia and Iran lose", ["Australia", "Iran"]),
        ("Teams lose 1-3, PM tells UN", ["UN", "1-3"]),
    ],
)
def test_short_forms_pass_and_other_names_and_scores_do_not(headline, lacking):
    expected = [f'the source has no "{each}"' for each in lacking]
    assert NewsSource(TEXT).doubts(headline, whole=True) == expected
