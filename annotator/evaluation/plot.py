"""The first paper's Fig. 3: does precision hold up for rare words?"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from annotator.errors import ThemetagError
from annotator.report import WordQuality

WORDS_A_POINT = 10


def plot_precision_by_frequency(by_word: Sequence[WordQuality], path: Path) -> None:
    """Words in order of frequency, in tens: each ten's mean precision, and a line fitted through them."""
    table = np.array(sorted((word.pictures, word.precision) for word in by_word))
    groups = (
        np.split(table, range(WORDS_A_POINT, len(table), WORDS_A_POINT))
        if len(table) > 30
        else table[:, None]
    )
    frequency, precision = np.array([group.mean(axis=0) for group in groups]).T

    figure = Figure(figsize=(6.4, 4), layout="constrained")
    axes = figure.subplots()
    axes.scatter(frequency, precision)
    if frequency[0] < frequency[-1]:
        axes.plot(frequency, np.polyval(np.polyfit(frequency, precision, 1), frequency), color="tab:orange")
    axes.set(xlabel="Pictures that have the word", ylabel="Precision at 5 words a picture", ylim=(0, 1.02))
    try:
        figure.savefig(path, dpi=150)
    except ValueError as error:
        raise ThemetagError(f"{path}: {error}") from error
