"""What a library gives back."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any, Literal

from annotator.annotation import Tag, ThemeWeight
from annotator.report import Quality, Report
from indexer.attributes import Attributes

Sort = Literal["best", "newest", "oldest"]
TermKind = Literal[
    "word", "meaning", "text", "name", "place", "date", "folder", "theme", "like", "attribute", "filter"
]


@dataclass(frozen=True, slots=True)
class TrainingPicture:
    id: str
    path: str
    weight: float


@dataclass(frozen=True, slots=True)
class Explanation:
    """Why the model gave a tag. With no pictures, it rests on the word's meaning alone."""

    word: str
    pictures: tuple[TrainingPicture, ...]
    themes: tuple[ThemeWeight, ...]


@dataclass(frozen=True, slots=True)
class Picture:
    id: str
    path: str
    """For an upload, the name that it came with."""
    status: str
    """queued, done or failed."""
    tags: tuple[Tag, ...]
    """People's, and then the model's that are more likely right than wrong."""
    themes: tuple[ThemeWeight, ...]
    taken: datetime
    """By the camera's clock, or else the time of the file or the upload."""
    error: str | None = None
    width: int | None = None
    height: int | None = None
    ref: str | None = None
    attributes: Attributes = field(default_factory=dict)
    captions: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    """Words that a person took off."""
    missing: bool = False
    """It has no file in the library now, so search leaves it out."""
    copies: tuple[str, ...] | None = None
    """From `show`: its other files."""
    suggestions: tuple[Tag, ...] | None = None
    """From `show`: the model's words that fell under the cut."""
    evidence: tuple[Explanation, ...] | None = None
    """From `show`."""
    score: float | None = None
    """From `related`, how close it is; from `unsure`, how likely it is to have the word."""
    theme: ThemeWeight | None = None
    """From `related`: the theme that links the two pictures."""
    titles: tuple[str, ...] | None = None
    people: tuple[str, ...] | None = None
    """The names that another program gave to its faces."""
    place: tuple[str, ...] | None = None
    """Names, from the narrowest to the country. Never coordinates."""
    text: tuple[str, ...] | None = None
    """From `show`: the lines of text in the picture, if it was read."""
    close: bool | None = None
    """From a search with `closest`: it is no match, but one of the nearest pictures."""

    def to_json(self) -> dict[str, Any]:
        record = asdict(self) | {"taken": self.taken.isoformat(timespec="seconds")}
        return {name: value for name, value in record.items() if value is not None}


@dataclass(frozen=True, slots=True)
class Count:
    value: str
    pictures: int


@dataclass(frozen=True, slots=True)
class Facets:
    """Exact counts over all hits: the commonest values, and every month, newest first."""

    words: tuple[Count, ...] = ()
    themes: tuple[Count, ...] = ()
    folders: tuple[Count, ...] = ()
    dates: tuple[Count, ...] = ()
    places: tuple[Count, ...] = ()


@dataclass(frozen=True, slots=True)
class Term:
    """A part of a query, as it was read."""

    kind: TermKind
    text: str
    """As it was typed, less its minus."""
    label: str
    negated: bool
    without: str
    """The query without it."""


@dataclass(frozen=True, slots=True)
class Results:
    """A page of a search. Iterating gives its pictures, best first."""

    total: int
    hits: tuple[Picture, ...]
    facets: Facets
    next: str | None
    """The cursor of the next page."""
    reading: tuple[Term, ...] = ()
    problems: tuple[str, ...] = ()
    """Why a term finds nothing, such as a filter that does not exist."""
    suggestion: str | None = None
    """The query in a near spelling, if it has a word that nothing in the library has."""

    def __iter__(self) -> Iterator[Picture]:
        return iter(self.hits)

    def __len__(self) -> int:
        return len(self.hits)

    def __getitem__(self, index: int) -> Picture:
        return self.hits[index]


@dataclass(frozen=True, slots=True)
class Correction:
    """One request to correct pictures. `undo` takes its number."""

    number: int
    made: datetime
    add: tuple[str, ...]
    remove: tuple[str, ...]
    withdraw: tuple[str, ...]
    accept: bool
    query: str | None
    pictures: int
    changed: int
    """Those of its pictures whose tags it has changed so far."""
    remaining: int
    """Pictures that its job has still to correct or, once it is undone, to put back."""
    undone: bool


@dataclass(frozen=True, slots=True)
class Review:
    """The model's suggestions of one word on which nobody has decided."""

    total: int
    hits: tuple[Picture, ...]
    """The surest, each with its `score`."""
    tagged: int
    """Pictures to which people have given the word."""


@dataclass(frozen=True, slots=True)
class MergedTheme:
    id: str
    title: str


@dataclass(frozen=True, slots=True)
class ListedTheme:
    id: str
    label: str
    """What sets it apart from its parent and its siblings, "in the snow"; or a person's name for it."""
    size: int
    """The library's pictures in it, or beneath it."""
    parent: str | None
    title: str
    """What it is called by itself: "Dogs in the snow"."""
    named: bool = False
    hidden: bool = False
    merged: tuple[MergedTheme, ...] = ()
    """The themes that a person has merged into it."""


@dataclass(frozen=True, slots=True)
class Surroundings:
    """The themes around one."""

    ancestors: tuple[ListedTheme, ...]
    """Broadest first."""
    children: tuple[ListedTheme, ...]
    neighbours: tuple[ListedTheme, ...]
    """The themes outside it that share most of its pictures, and then its siblings."""


@dataclass(frozen=True, slots=True)
class Occasion:
    """An outing or a trip."""

    title: str
    first: datetime
    last: datetime
    size: int
    query: str
    """Finds its pictures."""
    place: str | None
    theme: str | None
    """The ID of the theme that is typical of it."""
    cover: tuple[Picture, ...]

    def to_json(self) -> dict[str, Any]:
        times = {name: getattr(self, name).isoformat(timespec="seconds") for name in ("first", "last")}
        return asdict(self) | times | {"cover": [picture.to_json() for picture in self.cover]}


@dataclass(frozen=True, slots=True)
class Occasions:
    """A page of them. Iterating gives its occasions."""

    total: int
    occasions: tuple[Occasion, ...]

    def __iter__(self) -> Iterator[Occasion]:
        return iter(self.occasions)


@dataclass(frozen=True, slots=True)
class Strip:
    """One way on from a picture."""

    kind: Literal["occasion", "theme", "alike"]
    title: str
    query: str
    """Finds all the pictures of its kind."""
    theme: str | None = None
    hits: tuple[Picture, ...] = ()


@dataclass(frozen=True, slots=True)
class Failure:
    path: str
    error: str
    id: str | None = None
    """Of the picture, if it came as far as being one."""


@dataclass(frozen=True, slots=True)
class Added:
    """Counts of files."""

    found: int
    changed: int
    """New, rewritten, moved here, or with a new sidecar."""
    vanished: int
    passed_over: int
    failures: tuple[Failure, ...]
    unplugged: tuple[str, ...]
    """Folders that held pictures and are now quite empty, like a drive's mount point. Their pictures stay."""
    restored: int = 0
    """Forgotten pictures that came back: their own file was named, or they had only moved."""
    unread: Mapping[str, int] = field(default_factory=dict)
    """Of those passed over, the pictures in formats that are not read, by the format's name."""
    forgotten: int = 0
    """Passed over, since their pictures were forgotten."""
    kept_aside: int = 0
    """Pictures whose tags may not have followed them. `Library.kept_aside` lists those."""


@dataclass(frozen=True, slots=True)
class Forgotten:
    id: str
    path: str
    words: tuple[str, ...]
    """People's tags, which come back with it."""
    forgotten: datetime
    until: datetime


@dataclass(frozen=True, slots=True)
class KeptAside:
    """People's work that is on no picture in search."""

    id: str
    path: str
    """Of the picture that had it."""
    reason: str
    """replaced, gone, sidecar, labels or overruled."""
    added: tuple[str, ...]
    removed: tuple[str, ...]
    since: datetime
    onto: str | None
    onto_path: str | None
    """The picture to which it most likely belongs."""


@dataclass(frozen=True, slots=True)
class Retrained:
    method: str
    encoder: str
    report: Report
    before: Quality | None
    after: Quality | None
    """The replaced model and the new one on the same held-out pictures, where there are enough."""
    labelled: int = 0
    """Pictures that took their words from the label file."""
    skipped: tuple[Failure, ...] = ()
    """Rows of the label file that matched no readable picture."""
    notes: tuple[str, ...] = ()
    """Choices that were made in reading it, and what a new encoder cannot do."""


@dataclass(frozen=True, slots=True)
class Exported:
    written: int
    failures: tuple[Failure, ...] = ()
    notes: tuple[str, ...] = ()
    """Which pictures were left out, and why."""


@dataclass(frozen=True, slots=True)
class Folder:
    path: str
    pictures: int
    present: bool
    """False while its drive is unplugged, or after it was moved."""


@dataclass(frozen=True, slots=True)
class Snapshot:
    path: str
    """In a remote store, its key there. `learn` reads it."""
    taken: datetime


@dataclass(frozen=True, slots=True)
class Checked:
    problems: tuple[str, ...]
    is_damaged: bool
    """The catalog is. Any other problem names its own remedy."""
    snapshot: Snapshot | None
    """The last sound one."""


@dataclass(frozen=True, slots=True)
class Repaired:
    pictures: int
    folder: str
    """Where the damaged catalog lies now."""
    away: tuple[str, ...]
    """Folders of pictures that are not there now."""


@dataclass(frozen=True, slots=True)
class Notice:
    """An incident: something went wrong, and left no failed picture to show for it."""

    kind: str
    """upload (refused), metadata (a sidecar or the file's own cannot be read) or folder (away)."""
    path: str
    cause: str


@dataclass(frozen=True, slots=True)
class Stage:
    """How far a piece of long work has come."""

    name: str
    done: int
    total: int | None


@dataclass(frozen=True, slots=True)
class Status:
    library: str
    pictures: int
    done: int
    queued: int
    failed: int
    jobs: Mapping[str, int]
    """The backlog, by kind of job."""
    rate: int = 0
    """Pictures tagged in the last minute, by all workers together."""
    index: str = "embedded"
    """Or the alias of the library's index on OpenSearch."""
    unsynced: int = 0
    """Pictures whose last change has not reached search yet."""
    method: str | None = None
    encoder: str | None = None
    examples: int = 0
    """People's pictures that the model was trained on."""
    changes: int = 0
    """Corrections and other changes to people's tags since then, which it also follows."""
    held_up: str | None = None
    """Why the backlog is not moving, such as an encoder that cannot be downloaded. It is tried again."""
    progress: tuple[Stage, ...] = ()
    incidents: int = 0
    revision: int = 0
    """Rises with every change to a picture."""
    damage: str | None = None
    """What is wrong with the catalog. `check` tells how to restore it."""
    kept_aside: int = 0
    """Pictures whose tags may not have followed an edit."""
