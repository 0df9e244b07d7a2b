"""A person and three other programs keep house in a library, and a plain record notes what they said.

After every scan the library has to agree with the record: nothing lost, nothing revived, and no tag of the
model's promoted. THEMETAG_HOUSEKEEPING_SEEDS sets the number of runs, for a longer search.
"""

import os
import random
import shutil
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from indexer.library import Library
from tests.indexer import programs, tiny
from tests.indexer.programs import DIGIKAM, FIELDS, FLAT, LIGHTROOM, sidecar_of
from tests.servers import places
from tests.servers.fixtures import named

SEEDS = range(int(os.environ.get("THEMETAG_HOUSEKEEPING_SEEDS", "1")))
STEPS = 70
SUBJECTS = ("dog", "sea")
WORDS = ("Rex", "Skagen", "båd", "summer", "Anna")


@dataclass
class Photo:
    path: Path
    said: set = field(default_factory=set)
    """The words whose last mention, by anybody, was a yes."""
    undecided: set = field(default_factory=set)
    """Corrected since the last export. The other programs show these words as they were, and leave them."""
    touched: set = field(default_factory=set)
    """Edited elsewhere since the library last looked. Two edits that cancel out would leave no trace."""
    is_forgotten: bool = False
    is_changed: bool = False
    """Its file was rewritten, moved or renamed since the last scan."""
    crops: int = 0


class House:
    def __init__(self, folder, seed, new_library):
        self.folder, self.random, self._new_library = folder, random.Random(seed), new_library
        self.drive, self.names = folder / "drive", iter(range(1000))
        self.photos = []
        for shot in range(12):
            subject = SUBJECTS[shot % 2]
            # Most have their subject as a keyword, so that the model learns it and gives it to the rest.
            keywords = [subject, *self.random.sample(WORDS, shot % 3)] if shot >= 4 else []
            path = tiny.save(self.drive / f"album{shot % 3}" / f"{shot}.jpg", subject, shot, keywords)
            self.photos.append(Photo(path, set(keywords)))
        self.library = new_library()
        self.scan()

    def play(self):
        moves = {
            self.correct: 5,
            self.add_elsewhere: 3,
            self.delete_elsewhere: 6,
            self.export: 5,
            self.scan: 4,
            self.strip_hierarchies: 1,
            self.star: 2,
            self.crop: 2,
            self.rename: 2,
            self.swap: 1,
            self.move_folder: 2,
            self.unplug: 1,
            self.forget: 1,
            self.bring_back: 2,
            self.restore: 0.5,
        }
        for move in self.random.choices(list(moves), list(moves.values()), k=STEPS):
            print(move.__name__)  # A failure shows the story so far.
            move()
        self.export()
        self.restore()

    def pick(self, condition=lambda photo: True):
        # A few photos get most of the attention, so that the moves meet.
        fitting = [photo for photo in self.photos if not photo.is_forgotten and condition(photo)]
        return self.random.choice(fitting[:6]) if fitting else None

    def scan(self):
        added = self.library.add(self.drive)
        assert (added.failures, added.kept_aside) == ((), 0)
        assert added.forgotten == sum(photo.is_forgotten for photo in self.photos)
        for photo in self.photos:
            photo.is_changed = False
            photo.touched = photo.touched if photo.is_forgotten else set()
        found = {Path(picture.path): tiny.yours(picture) for picture in self.library.pictures()}
        assert found == {photo.path: photo.said for photo in self.photos if not photo.is_forgotten}

    def correct(self):
        if photo := self.pick(lambda photo: not photo.is_changed):
            word, is_yes = self.random.choice(WORDS), self.random.random() < 0.6
            self.library.correct(photo.path, **{"add" if is_yes else "remove": [word]})
            photo.said = photo.said | {word} if is_yes else photo.said - {word}
            photo.undecided.add(word)
            print(photo.path, word, is_yes)

    def export(self):
        """With no scan first. It cannot find a file that has moved."""
        if not all(Path(picture.path).exists() for picture in self.library.pictures()):
            self.scan()
        assert self.library.export("xmp").failures == ()
        for photo in self.photos:
            if not photo.is_forgotten:
                photo.undecided, photo.touched = set(), set()
                for name in (LIGHTROOM, DIGIKAM):
                    theirs = {
                        e for e in programs.in_sidecar(photo.path, name) if not e.startswith("themetag")
                    }
                    assert theirs == photo.said, photo.path

    def shown(self, photo, program):
        if program == "Lightroom":
            return (
                set(programs.entries(packet, FLAT)) if (packet := programs.packet_in(photo.path)) else set()
            )
        return set(programs.in_sidecar(photo.path, FIELDS[program][0]))

    def edit_elsewhere(self, photo, program, **changes):
        if program == "Lightroom":
            programs.edit_picture(photo.path, **changes)
            photo.is_changed = True
        else:
            programs.edit_sidecar(photo.path, FIELDS[program], **changes)
        photo.touched.update(*changes.values())
        print(photo.path, program, changes)

    def add_elsewhere(self):
        photo, program = self.pick(), self.random.choice(["Immich", "darktable", "Lightroom"])
        if words := set(WORDS) - photo.said - photo.undecided - photo.touched - self.shown(photo, program):
            photo.said.add(word := self.random.choice(sorted(words)))
            self.edit_elsewhere(photo, program, add=[word])

    def delete_elsewhere(self):
        photo, program = self.pick(), self.random.choice(["Immich", "darktable", "Lightroom"])
        # Where the hierarchies were stripped, a field that goes with its last word looks stripped too.
        is_plain = (
            program != "Immich"
            or programs.in_sidecar(photo.path, LIGHTROOM)
            or len(self.shown(photo, program)) > 1
        )
        if is_plain and (
            words := (photo.said & self.shown(photo, program)) - photo.undecided - photo.touched
        ):
            photo.said.remove(word := self.random.choice(sorted(words)))
            self.edit_elsewhere(photo, program, delete=[word])

    def strip_hierarchies(self):
        def is_in_step(photo):
            return not photo.touched and photo.said - photo.undecided <= self.shown(photo, "darktable")

        if photo := self.pick(lambda photo: sidecar_of(photo.path).exists() and is_in_step(photo)):
            programs.edit_sidecar(photo.path, [LIGHTROOM, DIGIKAM], strip=True)
            photo.touched.update(WORDS, SUBJECTS)
            print(photo.path)

    def star(self):
        programs.star((photo := self.pick()).path)
        photo.is_changed = True
        print(photo.path)

    def crop(self):
        """Renamed as well, a crop with no EXIF would have nothing left to be known by."""
        if photo := self.pick(lambda photo: photo.crops < 2):
            if photo.is_changed:
                self.scan()
            programs.crop(photo.path, 0.8, self.random.choice([0, 4]), self.random.random() < 0.5)
            photo.crops += 1
            if self.random.random() < 0.5:
                self.move_folder()
            self.scan()
            print(photo.path)

    def rename(self):
        photo = self.pick()
        old, photo.path = photo.path, photo.path.with_name(f"renamed{next(self.names)}.jpg")
        old.rename(photo.path)
        # What the library has not seen yet would stay behind with the sidecar.
        takes_sidecar = bool(photo.touched) or self.random.random() < 0.6
        if sidecar_of(old).exists() and takes_sidecar:
            sidecar_of(old).rename(sidecar_of(photo.path))
        photo.is_changed = True
        photo.touched.update(() if takes_sidecar else (*WORDS, *SUBJECTS))
        print(old, photo.path, takes_sidecar)

    def swap(self):
        """The sidecars stay where they are."""
        self.scan()
        self.export()
        one = self.pick()
        other = self.pick(lambda photo: photo is not one)
        one.path.rename(self.folder / "spare"), other.path.rename(one.path)
        (self.folder / "spare").rename(other.path)
        one.path, other.path = other.path, one.path
        self.export()
        self.scan()
        print(one.path, other.path)

    def move_folder(self):
        old, new = self.pick().path.parent, self.drive / f"moved{next(self.names)}"
        old.rename(new)
        inside = [photo for photo in self.photos if photo.path.parent == old]
        is_known = not any(photo.is_changed or photo.is_forgotten for photo in inside)
        for photo in inside:
            photo.path, photo.is_changed = new / photo.path.name, True
        tidies = is_known and self.random.random() < 0.3
        if tidies and any(self.library.pictures_under(old)):
            self.library.forget(old)
            self.scan()
        print(old, new, tidies)

    def unplug(self):
        """A scan of the folder above finds none of the pictures."""
        self.scan()
        away = self.drive.rename(self.folder / ".away")
        self.drive.mkdir()
        (self.drive / "notes.txt").touch()
        self.library.add(self.drive)
        assert self.library.search().total == 0
        shutil.rmtree(self.drive)
        away.rename(self.drive)
        self.scan()

    def forget(self):
        if sum(photo.is_forgotten for photo in self.photos) < 3 and (
            photo := self.pick(lambda p: not p.is_changed)
        ):
            self.library.forget(photo.path)
            photo.is_forgotten = True
            print(photo.path)

    def bring_back(self):
        if photo := next((photo for photo in self.photos if photo.is_forgotten), None):
            self.scan()
            self.library.bring_back(photo.path)
            photo.is_forgotten = False
            self.scan()
            print(photo.path)

    def restore(self):
        """Into a new library. Meanwhile a keyword is deleted, and a sidecar is lost."""
        self.scan()
        self.library.export("jsonl", backup := self.folder / "backup.jsonl")
        self.delete_elsewhere()
        if photo := self.pick(lambda photo: not photo.touched):
            sidecar_of(photo.path).unlink(missing_ok=True)
        self.library = self._new_library()
        if adds_first := self.random.random() < 0.5:
            self.library.add(self.drive)
        assert self.library.learn(backup).skipped == ()
        self.scan()
        print(photo and photo.path, adds_first)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("catalog", ["SQLite", "PostgreSQL"])
def test_nothing_is_lost_revived_or_promoted(tiny_encoder, tmp_path, catalog, seed):
    server = named("TEST_DATABASE_URL") if catalog == "PostgreSQL" else None
    numbers = iter(range(STEPS))
    with ExitStack() as stack:

        def new_library():
            url = server and stack.enter_context(places.database(server))
            return stack.enter_context(Library(tmp_path / f"library{next(numbers)}", database_url=url))

        House(tmp_path, f"{catalog} {seed}", new_library).play()
