"""Writing tags to XMP sidecars, with nothing lost from those that are there."""

import errno
import os
import shutil
import stat
from collections.abc import Sequence
from pathlib import Path

from annotator.annotation import Tag
from annotator.atomic import replacing
from annotator.errors import ThemetagError
from annotator.pictures.keywords import MODEL_ROOT, Keywords, distinct
from annotator.pictures.limits import PastLimit
from annotator.pictures.metadata import Metadata, read_metadata
from annotator.pictures.sidecar_paths import existing_sidecars, own_sidecars
from annotator.pictures.xmp import DamagedXmp, Xmp


def write_sidecar(
    picture: Path,
    tags: Sequence[Tag],
    removed: Sequence[str] = (),
    out: Path | None = None,
    root: Path | None = None,
) -> Path:
    """Merge the tags into the picture's sidecar, in place of the model's earlier ones, and return its path.

    People's keywords stay, but for the `removed` ones. Under `out`, sidecars lie in the same folders as
    their pictures do under `root` (by default the top of the file system), so that names cannot clash.
    """
    targets = {beside: _place(beside, out, root) for beside in own_sidecars(picture)}
    sidecars = dict.fromkeys([*existing_sidecars(picture), *filter(os.path.isfile, targets.values())])
    in_files = read_metadata(picture, sidecars)
    for beside, target in targets.items():
        _merge(beside, target, in_files, tags, removed)
    return next(iter(targets.values()))


def _place(beside: Path, out: Path | None, root: Path | None) -> Path:
    if out is None:
        return beside
    beside = beside.absolute()
    return out / beside.relative_to(root if root and beside.is_relative_to(root) else beside.anchor)


def _merge(
    beside: Path, target: Path, in_files: Metadata, tags: Sequence[Tag], removed: Sequence[str]
) -> None:
    base = target
    try:
        if target != beside:
            target.parent.mkdir(parents=True, exist_ok=True)
            # A new sidecar elsewhere starts as a copy, so that it can safely replace the one beside.
            base = target if target.exists() else beside
        xmp = Xmp.read(base) if base.exists() else Xmp()
        before = xmp.to_bytes()
        people = Keywords(in_files.keywords, in_files.branches) | xmp.keywords().of_people(in_files.guesses)
        keywords = _keywords(people, tags, removed)
        xmp.set_keywords(keywords)
        # Without a record, these would pass for a person's as soon as the model stops giving them.
        guesses = keywords.guesses
        xmp.set_leftovers([word for word in in_files.unmarked if word not in guesses])
        if xmp.to_bytes() != before or not target.exists():
            _replace(target.resolve(), xmp.to_bytes())
    except (DamagedXmp, PastLimit) as error:
        raise ThemetagError(f"{base}: left as it is ({error}); repair it or move it away") from error
    except OSError as error:
        raise ThemetagError(
            f"{target}: cannot be written ({error.strerror}); use --out to write somewhere else"
        ) from error


def _keywords(in_files: Keywords, tags: Sequence[Tag], removed: Sequence[str]) -> Keywords:
    gone = {word.casefold() for word in distinct(removed)}
    people = in_files.without(word for word in in_files.words if word.casefold() in gone)
    people |= Keywords(distinct(tag.word for tag in tags if tag.source == "person"))
    settled = gone | {word.casefold() for word in people.words + people.ancestors}
    guesses = distinct(tag.word for tag in tags if tag.source == "model")
    return people | Keywords(
        branches=tuple((MODEL_ROOT, word) for word in guesses if word.casefold() not in settled)
    )


def _replace(target: Path, content: bytes) -> None:
    if target.exists() and not target.stat().st_mode & stat.S_IWUSR:
        raise PermissionError(errno.EACCES, "it is marked read-only")
    with replacing(target, durable=True) as file:
        file.write(content)
        if target.exists():
            shutil.copymode(target, file.name)
