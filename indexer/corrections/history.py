"""Making corrections and undoing them: at once for a few pictures, and as a job for many.

An undo takes back only what its own correction changed. A word on which a person has decided again since
then stays as it is, and the later correction inherits what there is to go back to.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime

import sqlalchemy as sa

from annotator.errors import ThemetagError
from indexer.catalog import history, jobs, pictures
from indexer.catalog.database import Catalog
from indexer.catalog.history import Recorded, Step
from indexer.catalog.jobs import Kind, Priority
from indexer.catalog.pictures import Entry
from indexer.catalog.rows import batched
from indexer.corrections.correcting import Decision, deciding
from indexer.descriptions import NO_CORRECTIONS, Corrections, without
from indexer.lookup import NotFound
from indexer.models.versions import Models
from indexer.records import Correction
from indexer.search.syntax import tokenize

AT_ONCE = 1000
"""A correction of more pictures than this is a job, which goes through this many in a transaction."""
_SPREAD_AT_ONCE = 100
"""A correction of more pictures than this lets other work go ahead of their neighbours."""

Decide = Callable[[Entry], Decision]


@dataclass(frozen=True, slots=True)
class Request:
    add: Sequence[str] = ()
    remove: Sequence[str] = ()
    withdraw: Sequence[str] = ()
    accept: bool = False
    """The model's tags on each picture become a person's."""
    query: str | None = None
    """The search that the pictures come from. A word is then removed only from those that have it."""


def correct(catalog: Catalog, models: Models, request: Request, numbers: Iterable[int]) -> Correction:
    """Correct the pictures with these numbers, or queue the job that will."""
    decide = _deciding(models, request)
    chosen = list(dict.fromkeys(numbers))
    if len(chosen) <= AT_ONCE:
        return _correct_now(catalog, request, chosen, decide)
    with catalog.writing() as connection:
        number = _begin(connection, request)
    for batch in batched(chosen, 10 * AT_ONCE):
        with catalog.writing(durable=False) as connection:
            history.plan(connection, number, batch)
    with catalog.writing() as connection:
        history.update(connection, number, pictures=len(chosen), remaining=len(chosen))
        jobs.enqueue(connection, Kind.CORRECT, [number], Priority.CORRECT)
        return _correction(_find(connection, number))


def answer(
    catalog: Catalog, models: Models, word: str, accepted: Sequence[int], rejected: Sequence[int]
) -> Correction:
    """One correction that adds a word to some pictures and removes it from others."""
    noes = set(rejected)
    if noes.intersection(accepted):
        raise ThemetagError(f"a picture has both a yes and a no for {word!r}: choose one")
    request = Request([word] if accepted else [], [word] if rejected else [])
    yes, no = deciding(models, request.add, (), ()), deciding(models, (), request.remove, ())
    numbers = list(dict.fromkeys([*accepted, *rejected]))
    return _correct_now(catalog, request, numbers, lambda entry: (no if entry.number in noes else yes)(entry))


def undo(catalog: Catalog, number: int | None) -> Correction:
    """With no number, the last one that is not undone. A correction whose job is running stops."""
    with catalog.writing() as connection:
        if number is None and (number := history.last_not_undone(connection)) is None:
            raise NotFound("there is no correction to undo")
        if not _find(connection, number).undone:
            history.drop_planned(connection, number)
            remaining = history.count_applied(connection, number)
            history.update(connection, number, undone=True, remaining=remaining)
            if remaining <= AT_ONCE:
                _put_back_some(connection, _find(connection, number), is_job=False)
            else:
                jobs.enqueue(connection, Kind.CORRECT, [number], Priority.CORRECT)
        return _correction(_find(connection, number))


def advance(catalog: Catalog, models: Models, number: int) -> None:
    """The CORRECT job. It does one transaction's work and queues itself again, so uploads go in between."""
    with catalog.reading() as connection:
        recorded = history.find(connection, number)
    if recorded is None or not recorded.remaining:
        return
    decide = None if recorded.undone else _deciding(models, Request(**recorded.request))
    with catalog.writing() as connection:
        if (recorded := history.find(connection, number)) is None:
            return
        if recorded.undone or decide is None:
            _put_back_some(connection, recorded, is_job=True)
        else:
            _correct_some(connection, recorded, decide)
        if _find(connection, number).remaining:
            jobs.enqueue(connection, Kind.CORRECT, [number], Priority.CORRECT)


def one(catalog: Catalog, number: int) -> Correction:
    with catalog.reading() as connection:
        return _correction(_find(connection, number))


def latest(catalog: Catalog, limit: int) -> list[Correction]:
    with catalog.reading() as connection:
        return list(map(_correction, history.latest(connection, limit)))


def _deciding(models: Models, request: Request) -> Decide:
    decide = deciding(models, request.add, request.remove, request.withdraw)
    searched = models.identity().among(_phrases(request.query or ""))

    def has(entry: Entry, word: str) -> bool:
        """A weak tag counts if it is what the query found, since the person then sees it among the hits."""
        tags = entry.tags if searched.find(word) else entry.shown_tags
        return not without([word], [*(tag.word for tag in tags), *entry.people_labels.ancestors])

    def decided(entry: Entry) -> Decision:
        decision = decide(entry)
        added, removed = decision.made.added, decision.made.removed
        if request.query is not None:
            removed = tuple(word for word in removed if has(entry, word))
        if request.accept:
            guessed = (tag.word for tag in entry.shown_tags if tag.source == "model")
            added += without(guessed, added + removed)
        return replace(decision, made=Corrections(added, removed))

    return decided


def _phrases(query: str) -> list[str]:
    """The runs of a query's terms that may be one word."""
    terms = [token.value for token in tokenize(query) if not (token.name or token.negated)]
    return [" ".join(terms[start : start + length]) for start in range(len(terms)) for length in (1, 2, 3)]


def _begin(connection: sa.Connection, request: Request) -> int:
    history.prune(connection)
    return history.begin(connection, asdict(request))


def _correct_now(catalog: Catalog, request: Request, numbers: Sequence[int], decide: Decide) -> Correction:
    with catalog.writing() as connection:
        number = _begin(connection, request)
        changed = _apply(connection, number, numbers, decide, is_job=False)
        history.update(connection, number, pictures=len(numbers), changed=changed)
        return _correction(_find(connection, number))


def _correct_some(connection: sa.Connection, recorded: Recorded, decide: Decide) -> None:
    numbers = history.pictures_of(connection, recorded.number, applied=False, limit=AT_ONCE)
    history.drop(connection, recorded.number, numbers)
    changed = recorded.changed + _apply(connection, recorded.number, numbers, decide, is_job=True)
    history.update(connection, recorded.number, changed=changed, remaining=_left(recorded, numbers))


def _left(recorded: Recorded, numbers: Sequence[int]) -> int:
    """Pictures that were erased meanwhile have left the history, so a short batch is the last."""
    return recorded.remaining - len(numbers) if len(numbers) == AT_ONCE else 0


def _apply(
    connection: sa.Connection, number: int, numbers: Sequence[int], decide: Decide, is_job: bool
) -> int:
    """Returns the number of pictures whose tags differ for it."""
    known = history.steps_on(connection, numbers) if is_job else {}
    steps, corrected, changed = [], {}, 0
    for entry in pictures.load(connection, numbers).values():
        if entry.forgotten:
            continue
        decision = decide(entry)
        # What a person has decided while the job was waiting is the later decision.
        overruled = [w for s in known.get(entry.number, ()) if s.correction > number for w in _touched(s)]
        made, withdrawn = _except(decision.made, overruled), without(decision.withdrawn, overruled)
        step = Step(number, entry.number, _only(entry.corrections, _words(made) + withdrawn), made)
        if _touched(step):
            steps.append(step)
        if step.before != step.after:
            corrected[entry.number] = entry.corrections.then(made, withdrawn)
            changed += _said(entry) != _said(replace(entry, corrections=corrected[entry.number]))
    history.write(connection, steps)
    _store(connection, corrected, is_job)
    return changed


def _put_back_some(connection: sa.Connection, recorded: Recorded, is_job: bool) -> None:
    number = recorded.number
    numbers = history.pictures_of(connection, number, applied=True, limit=AT_ONCE)
    known = history.steps_on(connection, numbers)
    heirs, corrected = [], {}
    for entry in pictures.load(connection, numbers).values():
        step, *later = (step for step in known[entry.number] if step.correction >= number)
        words = _touched(step)
        for heir in later:
            if shared := without(words, without(words, _touched(heir))):
                heirs.append(replace(heir, before=heir.before.then(_only(step.before, shared), shared)))
                words = without(words, shared)
        words = without(words, _differing(entry.corrections, step.after))
        if words and not entry.forgotten:
            corrected[entry.number] = entry.corrections.then(_only(step.before, words), words)
    history.write(connection, heirs)
    history.drop(connection, number, numbers)
    history.update(connection, number, remaining=_left(recorded, numbers))
    _store(connection, corrected, is_job)


def _store(connection: sa.Connection, corrected: dict[int, Corrections], is_job: bool) -> None:
    pictures.edit(connection, corrected, lambda entry: replace(entry, corrections=corrected[entry.number]))
    if len(corrected) == 1 and not is_job:
        jobs.enqueue(connection, Kind.SPREAD, corrected, Priority.FRESH)
        return
    # A picture is among its own neighbours, which is soon enough when nobody is looking at it.
    if not is_job:
        jobs.enqueue(connection, Kind.TAG, corrected, Priority.FRESH)
    is_awaited = not is_job and len(corrected) <= _SPREAD_AT_ONCE
    jobs.enqueue(connection, Kind.SPREAD, corrected, jobs.spread_priority(is_awaited))


def _said(entry: Entry) -> tuple[set[str], set[str]]:
    labels = entry.people_labels
    return set(labels.words), set(labels.removed)


def _words(decisions: Corrections) -> tuple[str, ...]:
    return decisions.added + decisions.removed


def _touched(step: Step) -> tuple[str, ...]:
    return _words(step.after) + without(_words(step.before), _words(step.after))


def _except(decisions: Corrections, words: Sequence[str]) -> Corrections:
    return decisions.then(NO_CORRECTIONS, words) if words else decisions


def _only(decisions: Corrections, words: Sequence[str]) -> Corrections:
    others = _except(decisions, words)
    return Corrections(without(decisions.added, others.added), without(decisions.removed, others.removed))


def _differing(one: Corrections, other: Corrections) -> list[str]:
    """The words on which the two do not agree."""
    pairs = [(one.added, other.added), (one.removed, other.removed)]
    return [word for first, second in pairs for word in without(first, second) + without(second, first)]


def _find(connection: sa.Connection, number: int) -> Recorded:
    if 0 < number < 2**63 and (recorded := history.find(connection, number)):
        return recorded
    days = history.KEPT_SECONDS // 86400
    raise NotFound(f"there is no correction {number}: corrections can be undone for {days} days")


def _correction(recorded: Recorded) -> Correction:
    request = Request(**recorded.request)
    return Correction(
        recorded.number,
        datetime.fromtimestamp(int(recorded.made), UTC),
        tuple(request.add),
        tuple(request.remove),
        tuple(request.withdraw),
        request.accept,
        request.query,
        recorded.pictures,
        recorded.changed,
        recorded.remaining,
        recorded.undone,
    )
