"""Random days in a library's life, checked after each step against a few dictionaries."""

import random
import shutil
from collections import defaultdict

import pytest

from tests.indexer.processes import survives
from tests.indexer.tiny import save, yours

WORDS = ["Rex", "båd", "sea", "to print"]
NAMES = [f"{folder}/{name}.jpg" for folder in "ab" for name in range(5)]


class Day:
    """Does each thing to the folder and the library, and to the reference. A photo is known by its number."""

    def __init__(self, library, folder, seed):
        self.library, self.folder, self.random = library, folder, random.Random(seed)
        self.files = {}
        self.keywords = {}
        self.labels = defaultdict(set)
        self.decisions = defaultdict(dict)
        self.forgotten = set()
        self.ids = {}
        self.photos = 0

    def shoot(self):
        self.photos += 1
        self.write(self.random.choice(NAMES), self.photos)

    def write(self, name, photo):
        self.files[name], self.keywords[name] = photo, self.random.sample(WORDS, self.random.randrange(3))
        save(self.folder / name, f"subject {photo}", photo, self.keywords[name])

    def rewrite(self):
        name = self.some_file()
        self.write(name, self.files[name])

    def copy(self):
        old, new = self.some_file(), self.random.choice(NAMES)
        if old != new:
            (self.folder / new).parent.mkdir(exist_ok=True)
            shutil.copy2(self.folder / old, self.folder / new)
            self.files[new], self.keywords[new] = self.files[old], self.keywords[old]
        return old

    def move(self):
        self.delete(self.copy())

    def delete(self, name=None):
        if len(self.files) > 1:
            name = name or self.some_file()
            (self.folder / name).unlink()
            del self.files[name]

    def correct(self):
        if name := self.some_picture():
            word, verdict = self.random.choice(WORDS), self.random.choice(["add", "remove"])
            self.library.correct(self.folder / name, **{verdict: [word]}, wait=self.random.random() < 0.5)
            self.decisions[self.files[name]][word] = verdict

    def learn(self):
        if name := self.some_picture():
            word = self.random.choice(WORDS)
            (labels := self.folder.parent / "tags.csv").write_text(
                f"path,keywords\n{self.folder / name},{word}\n"
            )
            self.library.learn(labels)
            if self.random.random() < 0.3:
                self.library.learn(undo=True)
            else:
                self.labels[self.files[name]] = {word}

    def forget(self):
        if name := self.some_picture():
            self.library.forget(self.folder / name)
            self.forgotten.add(photo := self.files[name])
            self.labels[photo], self.decisions[photo] = set(), {}

    def name_a_file(self):
        self.library.add(self.folder / (name := self.some_file()))
        self.forgotten.discard(self.files[name])

    def some_file(self):
        return self.random.choice(sorted(self.files))

    def some_picture(self):
        name = self.some_file()
        return None if self.files[name] in self.forgotten else name

    def rescan(self):
        if self.random.random() < 0.3:
            survives(self.library.folder, "add", self.folder, dies_at=self.random.randrange(14))
        assert self.library.add(self.folder).failures == ()

    def check(self):
        expected = {}
        for name, photo in self.files.items():
            if photo not in self.forgotten:
                id = self.library.show(self.folder / name, evidence=False).id
                assert self.ids.setdefault(photo, id) == id
                said = expected.get(id, set()) | set(self.keywords[name]) | self.labels[photo]
                expected[id] = {
                    w for w in WORDS if self.decisions[photo].get(w, w in said and "add") == "add"
                }
        assert len(set(self.ids.values())) == len(self.ids)
        assert {hit.id: yours(hit) for hit in self.library.search()} == expected
        assert self.library.search().total == self.library.status().done == len(expected)
        for word in WORDS:
            found = {hit.id for hit in self.library.search(f'"{word}"')}
            assert found >= {id for id, words in expected.items() if word in words}
            assert not found & {
                id for photo, id in self.ids.items() if self.decisions[photo].get(word) == "remove"
            }


@pytest.mark.parametrize("seed", range(2))
def test_the_library_agrees_with_a_simple_reference(library, photos, seed):
    day = Day(library, photos, seed)
    steps = [day.shoot, day.shoot, day.rewrite, day.copy, day.move, day.delete]
    steps += [day.correct, day.correct, day.learn, day.forget, day.name_a_file]
    for step in [day.shoot, *day.random.choices(steps, k=45)]:
        step()
        day.rescan()
        day.check()
