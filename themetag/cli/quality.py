"""A model's report and quality, for people."""

from collections.abc import Sequence

from annotator.report import Quality, Report, WordQuality


def report_text(report: Report) -> str:
    lines = [f"Tagged pictures: {report.pictures:,}; words: {report.words:,}; themes: {report.themes:,}"]
    if report.quality:
        lines.append(f"Held out: {quality_text(report.quality)}")
    if report.unseen_words:
        lines.append(f"Cannot be seen in pixels, and will not be spread: {', '.join(report.unseen_words)}")
    return "\n".join(lines)


def quality_text(quality: Quality) -> str:
    shown = "none"
    if quality.precision_shown is not None:
        shown = (
            f"{quality.shown_per_picture:.1f} a picture, precision {quality.precision_shown:.1%}, "
            f"recall {quality.recall_shown:.1%}, calibration error {quality.calibration_error:.3f}"
        )
    return (
        f"{quality.pictures:,} pictures, {quality.words:,} words\n"
        f"  shown tags:        {shown}\n"
        f"  5 words a picture: P {quality.precision_at_5:.1%}, R {quality.recall_at_5:.1%}, "
        f"F1 {quality.f1_at_5:.1%}, N+ {quality.n_plus}\n"
        f"  at the best cut:   F1 {quality.f1_own_cut:.1%}\n"
        f"  ranking by word:   mAP {quality.mean_ap:.1%}"
    )


def by_word_text(by_word: Sequence[WordQuality]) -> str:
    rows = (
        f"{w.pictures:>8} {w.precision:>7.1%} {w.recall:>7.1%} {w.average_precision:>7.1%}  {w.word}"
        for w in sorted(by_word, key=lambda w: -w.pictures)
    )
    return "\n".join(["pictures     P@5     R@5      AP  word", *rows])
