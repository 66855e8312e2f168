import pytest

from fairseq_procsumm.evaluation.doubts import (
    ADDED_NOT,
    CUT_OFF,
    EMPTY,
    LOST_NOT,
    OFF_TOPIC,
    STUTTERS,
    Source,
)
from fairseq_procsumm.generation.choice import REPEATS_NEIGHBOUR, Choice, Chooser


def lacks(*things):
    return [f'the source has no "{each}"' for each in things]


@pytest.mark.parametrize(
    ("source", "summary", "doubts"),
    [
        ("Bake for 25 minutes at 180 °C.", "Bake for 25 min.", []),
        ("Bake for 25 minutes.", "Bake for 20 minutes.", lacks("20")),
        ("Bake for 25 minutes.", "Bake for 25 hours.", lacks("25 hour")),
        ("Add 2 eggs and 1,000 beans.", "Add two eggs, 1000 beans and three figs.", lacks("3")),
        ("Add 1 egg and 2 figs.", "Add 1/2 egg.", lacks("1/2")),
        ("Run `git fetch --all` now.", "Run `git fetch`.", []),
        (
            "Run `git fetch --all` now.",
            "Run `git push` with --force.",
            lacks("git push", "--force"),
        ),
        ("Edit /etc/hosts by hand.", "Edit /etc/host.", lacks("/etc/host")),
        ("Open the grafana page.", "Open Grafana or Kibana.", lacks("Kibana")),
        ("Do not restart the database. Call the team.", "Call the team.", [LOST_NOT]),
        ("Do not restart the database.", "Avoid restarting it.", []),
        ("Stop the host, but never delete its disk.", "Delete the disk.", [LOST_NOT]),
        ("Stop the host, but never delete its disk.", "Stop the host.", []),
        ("Stop it. Avoid deleting the disk.", "Delete the disk.", [LOST_NOT]),
        ("Add the milk. Don't add the eggs yet.", "Add the milk.", []),
        ("Add the milk. Don't add the eggs yet.", "Add the milk and the eggs.", [LOST_NOT]),
        ("Line them. Avoid filling in the inner lips.", "Fill in the inner lips.", [LOST_NOT]),
        ("Galleries don't take a cut.", "Join a gallery.", []),
        ("To avoid cracks, cool it slowly.", "Cool it slowly.", []),
        ("Scratching makes it worse.", "Avoid scratching the rash.", []),
        ("Boil it and pour it on the tea.", "How to Brew Tea in an iKettle", lacks("iKettle")),
        ("Swap the flat tire for the spare tire.", "Take the tire from the tire.", [STUTTERS]),
        ("Work step by step.", "Go step by step.", []),
        ("Make the filling.", "Make the filling..", [STUTTERS]),
        ("Season to taste.", "Serve with rice.", [OFF_TOPIC]),
        ("Cook it one minute less than advised.", "Cook it for one minute.", lacks("one minute")),
        ("Don't forget to salt the water.", "Salt the water.", []),
        ("If you don't see errors, look at the logs.", "Look at the logs.", []),
        ("Restart the database.", "Don't restart the database.", [ADDED_NOT]),
        ("Restart the host. It is not risky.", "Do not restart the host.", [ADDED_NOT]),
        ("Mix the flour (all of it).", "Mix the flour (all", [CUT_OFF]),
        ("Mix the flour and the salt.", "Mix the flour and the.", [CUT_OFF]),
        ('Cut a 2" strip.', 'Cut a 2" strip.', []),
        ("Mix the flour and the salt.", "Mix salt and salt.", [STUTTERS]),
        ("Mix.", " . ", [EMPTY]),
    ],
)
def test_doubts(source, summary, doubts):
    assert Source(source).doubts(summary) == doubts


def choose(*steps, **options):
    """Each step is its text and its hypotheses."""
    found = [[Choice(text, (), n) for n, text in enumerate(each[1:])] for each in steps]
    chosen = Chooser(by_step=True, **options)(None, [each[0] for each in steps], found)
    return [(ranked[0].text, list(ranked[0].doubts)) for ranked in chosen]


BAKE = "Bake the loaf on the middle shelf for 25 minutes. Let it cool."
LONG = "Bake the loaf" + ", then turn it round once more" * 5


def test_the_best_sound_hypothesis_wins():
    assert choose((BAKE, "Bake for 20 minutes.", "Bake it.", "Bake.")) == [("Bake it.", [])]


def test_without_one_the_step_is_quoted_or_the_summary_is_marked():
    ban = "Stop the host at once. Never delete its disk, which is evidence."
    assert choose((ban, "Delete the disk.")) == [("Never delete its disk, which is evidence.", [])]
    assert choose((LONG, "Bake 3 loaves.")) == [("Bake 3 loaves.", lacks("3"))]
    aside = "They should be golden. Bake them for as long as it takes."
    assert choose((aside, "Bake 3 loaves.")) == [("Bake 3 loaves.", lacks("3"))]


def test_neighbours_differ_unless_their_steps_are_the_same():
    steps = [(text, "Bake it.", "Turn it.") for text in (BAKE, LONG, LONG)]
    assert [text for text, _ in choose(*steps)] == ["Bake it.", "Turn it.", "Bake it."]
    assert choose((BAKE, "Bake it."), (LONG, "Bake it!"))[1] == ("Bake it!", [REPEATS_NEIGHBOUR])


def test_a_short_step_is_its_own_summary():
    assert choose(("Shred the\ncheese", "Add the cheese.")) == [("Shred the cheese", [])]


def test_max_words_prefers_what_fits_and_marks_a_cut():
    assert choose((BAKE, "Bake the loaf.", "Bake it."), max_words=2) == [("Bake it.", [])]
    assert choose((BAKE, "Bake it well."), max_words=2) == [("Bake it", [CUT_OFF])]


@pytest.mark.parametrize("title", ["Restore the shop", "How to Restore the Shop"])
def test_the_titles_action_is_not_taken_for_the_steps(title):
    told = Source("Say that a restore of the backup is starting.", title)
    assert told.doubts("Restore the backup.") == [OFF_TOPIC]
    assert Source("Log in, then restore the backup.", title).doubts("Restore the backup.") == []
