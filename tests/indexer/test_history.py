"""Corrections in bulk, review, and undo."""

import json
import random

import pytest
from typer.testing import CliRunner

from annotator.errors import ThemetagError
from indexer.catalog import history as recorded
from indexer.corrections import history
from indexer.records import Stage
from tests.indexer.tiny import fill, guessed, save, yours
from themetag.cli import app


@pytest.fixture
def paths(library, photos):
    """Six dogs, three of them keyworded, and six seas."""
    for subject in ("dog", "sea"):
        for shot in range(6):
            save(photos / subject / f"{subject}{shot}.jpg", subject, shot, [subject] * (shot < 3))
    library.add(photos)
    return sorted(photos.glob("*/*.jpg"))


def decisions(library):
    return {picture.id: (yours(picture), set(picture.removed)) for picture in library.pictures()}


def test_undoing_a_removal_in_another_spelling_gives_the_tag_back(library, paths):
    library.correct(paths[:5], add=["locomotive"])
    before = decisions(library)
    having = sum("locomotive" in yours(picture) | guessed(picture) for picture in library.pictures())
    removal = library.correct_all("", remove=["locomotives"])
    assert 5 <= removal.changed == having < removal.pictures == 12
    assert sum(bool(removed) for _, removed in decisions(library).values()) == having
    assert library.undo().number == removal.number
    assert decisions(library) == before


def test_removing_a_mistyped_word_from_a_search_records_nothing(library, paths):
    library.correct(paths[0], add=["Rex"])
    before = decisions(library)
    assert library.correct_all("", remove=["dgo"]).changed == 0
    assert decisions(library) == before
    assert library.undo().remove == ("dgo",)
    assert decisions(library) == before


def test_undo_leaves_what_was_decided_earlier_and_later(library, paths):
    library.correct(paths[0], add=["Rex"])
    bulk = library.correct_all("folder:dog", add=["rex"])
    again = library.correct_all(pictures=paths[1], add=["Rex"])
    library.undo(bulk.number)
    assert ["Rex" in yours(library.show(path)) for path in paths[:3]] == [True, True, False]
    library.undo(again.number)
    assert yours(library.show(paths[1])) == {"dog"}


def test_undoing_in_any_order_gives_what_the_remaining_corrections_alone_would(library, paths):
    chance, made = random.Random(0), {}
    ids = [library.show(path).id for path in paths[3:6]]
    for _ in range(60):
        if made and chance.random() < 0.4:
            made.pop(library.undo(chance.choice(list(made)), wait=False).number)
        else:
            some, verb, word = chance.sample(ids, 2), chance.choice(["add", "remove"]), chance.choice("xy")
            made[library.correct_all(pictures=some, wait=False, **{verb: [word]}).number] = some, verb, word
        for picture in library.pictures_by_id(ids):
            last = {word: verb for some, verb, word in made.values() if picture.id in some}
            assert dict.fromkeys(yours(picture), "add") | dict.fromkeys(picture.removed, "remove") == last


def test_accepting_makes_the_models_tags_a_persons(library, paths):
    shown = guessed(library.show(paths[4]))
    library.correct_all(pictures=paths[4], accept=True)
    assert shown == yours(library.show(paths[4])) == {"dog"}


def test_large_correction_is_a_job_that_yields_to_later_decisions_and_can_be_undone(
    library, paths, monkeypatch
):
    monkeypatch.setattr(history, "AT_ONCE", 4)
    before, steps = decisions(library), []
    queued = library.correct_all("", add=["ours"], excluding=[library.show(paths[0]).id], wait=False)
    assert (queued.remaining, library.status().jobs) == (11, {"correct": 1})
    assert library.status().progress == (Stage("Correcting", 0, 11),)
    later = library.correct_all(pictures=paths[1], remove=["ours"])
    assert (library.correction(queued.number).changed, library.search("ours").total >= 10) == (10, True)
    assert library.show(paths[1]).removed == ("ours",)

    library.undo(later.number)
    undone = library.undo(queued.number, progress=lambda stage, done, total: steps.append(done))
    assert (undone.remaining, sorted(set(steps))) == (0, [0, 4, 8, 10])
    assert decisions(library) == before


def test_undo_stops_a_job_halfway(library, paths, monkeypatch):
    monkeypatch.setattr(history, "AT_ONCE", 4)
    before = decisions(library)
    queued = library.correct_all("", add=["ours"], wait=False)
    history.advance(library._catalog, library._models, queued.number)
    assert library.correction(queued.number).remaining == 8
    library.undo()
    assert decisions(library) == before


def test_old_corrections_leave_the_history_and_stay_in_force(library, paths, monkeypatch):
    old = library.correct_all(pictures=paths[0], add=["Rex"])
    monkeypatch.setattr(recorded, "KEPT_SECONDS", -1)
    library.correct(paths[1], add=["Rex"])
    with pytest.raises(ThemetagError, match="there is no correction"):
        library.undo(old.number)
    assert "Rex" in yours(library.show(paths[0]))


def test_review_leaves_out_what_is_decided_and_has_learned_before_any_job_runs(library, paths, photos):
    library.add(fill(photos / "more", ["dog"], 12)[6:])
    first = library.review("dog")
    assert first.tagged == 3
    assert [hit.score for hit in first.hits] == sorted((hit.score for hit in first.hits), reverse=True)
    wrong = [hit.id for hit in first.hits[:5]]
    library.answer("dog", no=wrong, wait=False)
    second, before = library.review("dog"), {hit.id: hit.score for hit in first.hits}
    assert second.total == first.total - 5
    assert not set(wrong) & {hit.id for hit in second.hits}
    assert sum(hit.score for hit in second.hits) < sum(before[hit.id] for hit in second.hits)


def test_commands_correct_a_query_review_and_undo(library, paths):
    def run(*arguments):
        result = CliRunner().invoke(app, [*arguments, "--library", str(library.folder), "--json"])
        assert result.exit_code == 0, result.output
        return [json.loads(line) for line in result.stdout.splitlines()]

    before = decisions(library)
    suggested = run("review", "dog")
    (made,) = run("correct", "--query", '"dog" source:model', "--add", "dog")
    assert made["changed"] == len(suggested) >= 3
    assert [each["number"] for each in run("undo", "--list")] == [made["number"]]
    assert run("undo")[0]["undone"]
    assert decisions(library) == before
