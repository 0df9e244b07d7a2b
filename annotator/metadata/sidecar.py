"""Writing tags to XMP sidecars, with nothing lost from those that are there."""

import os
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from annotator.annotation import Tag
from annotator.errors import ThemetagError
from annotator.metadata.authorship import MARKED, Authorship, Source, fields_of, leaving_out, source_name
from annotator.metadata.baseline import ITSELF, PICTURE, Baseline, Digests, Record, digest, digests
from annotator.metadata.fields import in_xmp
from annotator.metadata.keywords import MODEL_ROOT, Branch, Keywords, distinct
from annotator.metadata.limits import PastLimit
from annotator.metadata.markers import without_markers
from annotator.metadata.reader import read_metadata
from annotator.metadata.rewriting import rewrite
from annotator.metadata.seeding import seed
from annotator.metadata.sidecar_paths import existing_sidecars, own_sidecars
from annotator.metadata.xmp import DamagedXmp, Xmp
from annotator.pictures.packages import package_of


@dataclass(frozen=True, slots=True)
class History:
    """What a library knows of a picture's sidecars beyond what they hold."""

    authorship: Authorship
    retracted: Digests = frozenset()
    """Words to take out that nobody has rejected: withdrawn, renamed, or written for another picture."""
    branches: tuple[Branch, ...] = ()
    unfiled: tuple[Branch, ...] = ()
    """Places in the hierarchy to give to people's tags, and those to take away."""
    owner: str = ""


def write_sidecar(
    picture: Path,
    tags: Sequence[Tag],
    removed: Sequence[str] = (),
    out: Path | None = None,
    root: Path | None = None,
    history: History | None = None,
) -> Path:
    """Merge the tags into the picture's sidecar, in place of the model's earlier ones, and return its path.

    People's keywords stay, but for the `removed` ones and those that another program has deleted from any
    field. Under `out`, sidecars lie in the same folders as their pictures do under `root` (by default the
    top of the file system), so that names cannot clash.
    """
    targets = {beside: _place(beside, out, root) for beside in own_sidecars(picture)}
    if history is None:
        sidecars = dict.fromkeys([*existing_sidecars(picture), *filter(os.path.isfile, targets.values())])
        history = History(read_metadata(picture, sidecars).authorship)
    for beside, target in targets.items():
        if package := package_of(target):
            raise ThemetagError(f"{package} belongs to another program; use --out to write somewhere else")
        base = target
        try:
            # A new sidecar elsewhere starts as a copy, so that it can safely replace the one beside.
            base = target if target.exists() else beside
            xmp = Xmp.read(base) if base.exists() else Xmp()
            before = xmp.to_bytes()
            merge = _Merge(picture, source_name(beside, picture.name), xmp, history)
            merge.apply(tags, removed, is_elsewhere=base != beside)
            if xmp.to_bytes() != before or not target.exists():
                rewrite(target, xmp.to_bytes(), like=picture)
        except (DamagedXmp, PastLimit) as error:
            raise ThemetagError(f"{base}: left as it is ({error}); repair it or move it away") from error
        except OSError as error:
            raise ThemetagError(
                f"{target}: cannot be written ({error.strerror}); use --out to write somewhere else"
            ) from error
    return next(iter(targets.values()))


def _place(beside: Path, out: Path | None, root: Path | None) -> Path:
    if out is None:
        return beside
    beside = beside.absolute()
    return out / beside.relative_to(root if root and beside.is_relative_to(root) else beside.anchor)


class _Merge:
    """Of tags into one sidecar."""

    def __init__(self, picture: Path, name: str, xmp: Xmp, history: History) -> None:
        self._picture, self._name, self._xmp, self._history = picture, name, xmp, history
        self._baseline, self._record = history.authorship.baseline, xmp.record()

    def apply(self, tags: Sequence[Tag], removed: Sequence[str], is_elsewhere: bool) -> None:
        given = distinct(tag.word for tag in tags if tag.source == "person")
        deleted = (self._baseline.deleted | digests(removed)) - digests(given)
        people = self._history.authorship.people | self._people_here(is_elsewhere)
        people = self._with(leaving_out(people, deleted | (self._history.retracted - digests(given))), given)
        settled = deleted | digests(people.words + people.ancestors)
        models = distinct(tag.word for tag in tags if tag.source == "model")
        guesses = [word for word in models if digest(word) not in settled]
        self._xmp.set_keywords(people | Keywords(branches=tuple((MODEL_ROOT, word) for word in guesses)))
        # Without a note, these would pass for a person's as soon as the model stops giving them.
        copies = self._history.authorship.unmarked
        self._xmp.set_leftovers([word for word in copies if word not in (*guesses, *given)])
        self._note(digests(guesses) | MARKED if guesses else frozenset(), deleted)

    def _people_here(self, is_elsewhere: bool) -> Keywords:
        """As the sidecar has them, with other programs' markers."""
        there = self._xmp.keywords()
        noted = self._record.baseline if self._record else Baseline()
        models = noted.guesses.get(ITSELF, frozenset())
        people = there.of_people(word for word in there.words if digest(word) in models)
        people = leaving_out(people, self._baseline.guesses.get(self._name, frozenset()))
        # No scan reads a sidecar in another folder, so what an earlier export put there may be out of date.
        earlier = noted.words_in(ITSELF) & digests(without_markers(people).words)
        return leaving_out(people, earlier) if is_elsewhere else people

    def _with(self, people: Keywords, given: Sequence[str]) -> Keywords:
        placed = tuple(branch for branch in self._history.branches if branch not in people.branches)
        moved = digests(branch[-1] for branch in placed)
        stays = (
            b
            for b in people.branches
            if b not in self._history.unfiled and (b[1:] or digest(b[0]) not in moved)
        )
        known = digests(people.words) | moved
        return Keywords((*people.words, *(w for w in given if digest(w) not in known)), (*stays, *placed))

    def _note(self, guesses: Digests, deleted: Digests) -> None:
        """Of another sidecar that this export writes, the record says nothing: that write may fail."""
        earlier = self._record
        seeded = earlier.seeded if earlier else {} if self._xmp.is_ours() else None
        if seeded is not None:
            seeded = seed(self._xmp, self._picture, seeded)
        others = [source for source in self._history.authorship.sources if source.name == PICTURE]
        itself = Source(ITSELF, in_xmp(self._xmp, is_sidecar=True).keywords, leftovers=self._xmp.leftovers())
        models = {ITSELF: guesses, PICTURE: self._baseline.guesses.get(PICTURE, frozenset())}
        baseline = Baseline(fields_of([itself, *others]), models, deleted)
        record = Record(baseline, digest(self._picture.name), self._history.owner, seeded)
        if record != earlier:
            # Machines' clocks differ, and a later record must count as later.
            stamp = max([time.time_ns() // 1000, *(stamp + 1 for stamp in self._baseline.stamps.values())])
            self._xmp.set_record(replace(record, stamp=stamp))
