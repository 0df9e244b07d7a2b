"""Fits the networks of annotator/words/presence.py on training pictures, and writes them.

python -m benchmarks.presence_fit

It prints what share of each kind of search gets the right answer, with wordings that the fit has not seen.
"""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace

import numpy as np
import torch
from torch.nn import Linear, ModuleList, Parameter, functional

from annotator.words.presence import BY_TAGS, WEIGHTS_FILE, WITNESSES, Network
from annotator.words.zero_shot import WHOLE
from benchmarks.datasets import heading, row
from benchmarks.presence_cases import PRESENT, Case, cases

SHARES = {
    **{"phrases": 1.2, "searches": 1.2, "rare": 0.6, "sentences": 0.3, "described": 0.3, "words": 0.3},
    **{"pairs": 0.6, "absent": 2.5, "removed": 0.8, "apart": 0.3, "gibberish": 0.3},
}
"""What each source of searches weighs."""
ENCODERS = ("clip", "siglip2")
MEMBERS, UNITS = 4, 8
STEPS, BATCH, DECAY = 1_200, 512, 0.1
TURNED_AWAY = {"short": 0.87, "word": 0.87, "odd word": 0.95}
"""The share of absent things that must find nothing, among 1,000 photos."""
FOUND = {"long": 0.996, "listed words": 0.98}
"""The share of things that are there which must be found. Listed words are often of small things."""
REPORTED = (
    ("3 or 10 photos", (3, 10), True),
    ("30 or 100", (30, 100), True),
    ("300 or 1,000", (300, 1_000), True),
    ("4,000", (4_000,), True),
    ("300 or 1,000, own words only", (300, 1_000), False),
)


def tables(some: Sequence[Case], names: Sequence[str]) -> np.ndarray:
    """(cases, witnesses, signals)"""
    table = np.empty((len(some), len(names), WITNESSES), np.float32)
    for rows, case in zip(table, some, strict=True):
        for place, name in enumerate(names):
            rows[place] = case.signals[name]
    return table.swapaxes(1, 2)


def fit(some: Sequence[Case], names: Sequence[str]) -> Network:
    """The mean of several networks, which is one wider network. Alone, each depends much on its seed."""
    table = tables(some, names)
    least, most = np.quantile(table, [0.0002, 0.9998], axis=(0, 1)).astype(np.float32)
    table = np.clip(table, least, most)
    mean, scale = table.mean(axis=(0, 1), dtype=float), table.std(axis=(0, 1), dtype=float) + 1e-6
    inputs = torch.tensor((table - mean) / scale, dtype=torch.float32)
    members = [trained(some, inputs, seed) for seed in range(MEMBERS)]
    direct, hidden, biases, output, of_tags = (np.array(each) for each in zip(*members, strict=True))
    hidden = np.vstack(hidden).T / scale[:, None]
    absent = [case.signals["subject"].max() for case in some if case.source in ("absent", "gibberish")]
    network = Network(
        names,
        least,
        most,
        direct.mean(axis=0) / scale,
        np.vstack([hidden, biases.ravel() - mean @ hidden]),
        output.ravel() / MEMBERS,
        dict(zip(BY_TAGS, of_tags.mean(axis=0).tolist(), strict=True)),
        {},
        float(np.quantile(absent, 0.998)),
        float(np.quantile(absent, TURNED_AWAY["short"])),
    )
    return replace(network, bars=bars(network, some))


def trained(some: Sequence[Case], inputs: torch.Tensor, seed: int) -> list[np.ndarray]:
    """Multiple-instance logistic regression: a library holds a thing if its best picture says so."""
    tags = torch.tensor(tables(some, BY_TAGS))
    truth = torch.tensor([float(case.source in PRESENT) for case in some])
    counts = Counter(case.source for case in some)
    shares = np.array([SHARES[case.source] / counts[case.source] for case in some])
    torch.manual_seed(seed)
    direct, hidden, output = (
        Linear(*shape) for shape in ((inputs.shape[2], 1), (inputs.shape[2], UNITS), (UNITS, 1))
    )
    of_tags = Parameter(torch.zeros(len(BY_TAGS)))
    groups = [
        {"params": ModuleList([direct, hidden, output]).parameters()},
        {"params": [of_tags], "weight_decay": 0},
    ]
    optimiser = torch.optim.AdamW(groups, weight_decay=DECAY)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.04, total_steps=STEPS)
    for batch in np.random.default_rng(seed).choice(len(some), (STEPS, BATCH), p=shares / shares.sum()):
        rows = inputs[batch]
        evidence = (direct(rows) + output(functional.softplus(hidden(rows))))[..., 0] + tags[batch] @ of_tags
        optimiser.zero_grad()
        best = torch.logsumexp(8 * evidence, dim=1) / 8
        functional.binary_cross_entropy_with_logits(best, truth[batch]).backward()
        optimiser.step()
        schedule.step()
        of_tags.data.clamp_(min=0)
    return [
        each.detach().numpy()
        for each in (direct.weight[0], hidden.weight, hidden.bias, output.weight[0], of_tags)
    ]


def bars(network: Network, some: Sequence[Case]) -> dict[str, float]:
    def quantile(share: float, kind: str, *sources: str) -> float:
        chosen = (
            case for case in some if case.kind == kind and case.source in sources and case.size >= 1_000
        )
        return float(np.quantile([network.evidence(case.signals).max() for case in chosen], share))

    return {
        **{kind: quantile(share, kind, "absent", "gibberish") for kind, share in TURNED_AWAY.items()},
        **{kind: quantile(1 - share, kind, *PRESENT) for kind, share in FOUND.items()},
    }


def report(title: str, some: Sequence[Case], names: Sequence[str]) -> None:
    networks = [fit([case for case in some if case.fold != fold], names) for fold in range(3)]
    is_right = [
        (networks[case.fold].margins(case.signals, case.kind).max() > 0) == (case.source in PRESENT)
        for case in some
    ]
    heading(title, *SHARES)
    for name, sizes, has_vocabulary in REPORTED:
        chosen = [
            (case.source, right)
            for case, right in zip(some, is_right, strict=True)
            if case.size in sizes and case.has_vocabulary == has_vocabulary
        ]
        row(name, *(float(np.mean([r for s, r in chosen if s == source])) for source in SHARES))


def rounded(value: object) -> object:
    if isinstance(value, dict):
        return {name: rounded(each) for name, each in value.items()}
    if isinstance(value, list | np.ndarray):
        return list(map(rounded, value))
    return value if isinstance(value, str) else float(f"{value:.5g}")


def main() -> None:
    of_encoders = {encoder: cases(encoder) for encoder in ENCODERS}
    first = of_encoders[ENCODERS[0]][0]
    own = [name for name in first.signals if name not in (*BY_TAGS, "constant", "blankness")]
    whole = [name for name in own if name not in (*first.own, "spread")]
    tasks = {encoder: (some, own) for encoder, some in of_encoders.items()}
    tasks[WHOLE] = [case for some in of_encoders.values() for case in some], whole
    lines = []
    for name, task in tasks.items():
        report(name, *task)
        fields = rounded(asdict(fit(*task)))
        lines.append(f" {json.dumps(name)}: {json.dumps(fields)}")
    WEIGHTS_FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
