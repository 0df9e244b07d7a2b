"""The names under which a model's parts are stored, and the upgrades from earlier formats.

The stored names belong to the format: they stay when a class or a field is renamed. A change to what is
stored needs a new FORMAT, and a step in `upgraded`.
"""

from dataclasses import dataclass
from typing import Any

from annotator.annotation import Theme
from annotator.methods.calibration import Calibration, OrderKeeping
from annotator.methods.cooccurrence import Cooccurrence
from annotator.methods.fused.label_statistics import LabelStatistics, Text
from annotator.methods.fused.scorer import Fused
from annotator.methods.hierarchy.mapping import Hierarchy, Mapping
from annotator.methods.hierarchy.tree import Tree
from annotator.methods.multisc import MultiSC
from annotator.methods.ranking import Ranking
from annotator.model.snapshot import Learned, Snapshot
from annotator.model.spread import Partial, Spread
from annotator.model.training_set import TrainingSet
from annotator.report import Quality, Report, WordQuality
from annotator.sparse.coding import Coding
from annotator.sparse.dictionary import Dictionary
from annotator.sparse.prefetch import Prefetch
from annotator.sparse.space import Space
from annotator.themes.membership import Membership
from annotator.words.fallback import ZeroShotFallback
from annotator.words.text_embeddings import TextEmbeddings

FORMAT = 2


@dataclass(frozen=True)
class Part:
    """How one class is stored."""

    name: str
    cls: type
    attributes: dict[str, str]
    """The class's attribute for each stored name."""


def _part(name: str, cls: type, alike: str = "", **renamed: str) -> Part:
    """`alike` are the stored names that the class's attributes have too."""
    return Part(name, cls, {stored: stored for stored in alike.split()} | renamed)


PARTS = (
    _part(
        "Base",
        Snapshot,
        "method encoder words vocabulary pictures keys dictionary themes themes_issued learned "
        "ranking report membership word_list namesakes origins spread",
        floor="fallback",
    ),
    _part("TrainingSet", TrainingSet, "keys features keyworded typed words rejected context taught_words"),
    _part("Dictionary", Dictionary, "space atoms theme_of keyworded others coding"),
    _part("Space", Space, "centre axes scales"),
    _part("Prefetch", Prefetch, "index first_row"),
    _part("Coding", Coding, "lambda1 lambda2 rho exact single_layer theme_cut alpha"),
    _part("Theme", Theme, "id label size parent title words cover formerly"),
    _part(
        "Membership",
        Membership,
        "words kinds trust bars slots votes columns parents centres directions weights subjects members",
    ),
    _part("Learned", Learned, "scorer labels groups partial", unseen="non_visual", one_sided="propagated"),
    _part("Partial", Partial, "doubts preceded"),
    _part("Spread", Spread, "log_odds by_meaning"),
    _part("Floor", ZeroShotFallback, "vocabulary zero_shot columns"),
    _part("Ranking", Ranking, "rarity top_exponent cut_exponent cut"),
    _part("Calibration", Calibration, "signals weights rate"),
    _part("OrderKeeping", OrderKeeping, "calibration"),
    _part("Hints", Cooccurrence, "lifts"),
    _part(
        "Fused",
        Fused,
        "kernel_penalty linear_penalty text calibration familiar",
        knowledge="statistics",
        hints="cooccurrence",
    ),
    _part("Knowledge", LabelStatistics, "counts frequency linear trust"),
    _part("Text", Text, "zero_shot directions usual"),
    _part("MultiSC", MultiSC, "calibration", hints="cooccurrence"),
    _part("Hierarchy", Hierarchy, "mapping calibration"),
    _part("Mapping", Mapping, "visual profiles textual counts frequency generality idf_power"),
    _part("Tree", Tree, "parents order starts ends"),
    _part("Report", Report, "pictures words themes quality by_word unseen_words advice threshold"),
    _part(
        "Quality",
        Quality,
        "pictures words precision_at_5 recall_at_5 f1_at_5 n_plus f1_own_cut mean_ap shown_per_picture "
        "precision_shown recall_shown calibration_error",
    ),
    _part("WordQuality", WordQuality, "word pictures precision recall average_precision"),
)

TEXT_EMBEDDINGS = _part(
    "zero-shot",
    TextEmbeddings,
    "centre words scenes familiar showing contrasts members starts species",
    voids="blanks",
)
"""Its arrays share one safetensors file."""

ZERO_SHOT_1: dict[str, Any] = {
    "weights": {
        "word": [0.56, 0.94, 1.02],
        "family": [-0.88, -0.65, 0.0],
        "family size": [-2.39, -0.39, 0.0],
        "share": [1.96, 1.03, 0.0],
        "best scene": [1.07, 0.28, 0.0],
        "list size": [0.14, 0.38, 0.0],
        "vote": [0.0, 0.42, 0.82],
        "vote against": [0.0, 0.14, -0.19],
        "contrast": [0.0, 1.12, 1.42],
        "commonness": [0.0, 1.23, 0.0],
        "constant": [-1.35, -4.99, -5.7],
    },
    "regions": None,
}
"""Format 1 does not store the zero-shot weights that its models were trained with. These are they."""

_FUSED_SIGNALS_1 = (
    "constant",
    "frequency",
    "kernel ridge",
    "kernel ridge, for the word's frequency",
    "linear, for the word's frequency",
    "votes",
    "layer 1",
    "layer 2",
    "zero-shot",
    "zero-shot, by trust",
    "text",
    "text, by trust",
    "text of the neighbours",
    "trust",
)
_ORDER_KEEPING_SIGNALS_1 = ("constant", "score", "behind the best", "place")


def upgraded(document: dict[str, Any]) -> dict[str, Any]:
    """A model's JSON document in today's format. The files beside it are not touched."""
    if document["format"] == 1 and document["learned"]:
        # Format 1 has the weights in a fixed order, without their signals' names.
        scorer = document["learned"]["scorer"]
        if scorer["type"] == "Fused":
            scorer["calibration"]["signals"] = list(_FUSED_SIGNALS_1)
        else:
            scorer["calibration"]["calibration"]["signals"] = list(_ORDER_KEEPING_SIGNALS_1)
    return document
