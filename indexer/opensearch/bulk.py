"""Bulk requests, which succeed or fail item by item."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from opensearchpy import OpenSearch
from opensearchpy.helpers import streaming_bulk

from indexer.opensearch.connection import OpenSearchError, is_passing, reason
from indexer.servers import Outage

BACK_OFF_SECONDS = (0.0, 0.25, 1.0)
BYTES_A_REQUEST = 5_000_000
"""`http.max_content_length` is 100 MB by default, but 10 MB on Amazon's smaller machines."""

TOO_LARGE = 413

_WANTED = "items.*.status,items.*.error,items.*._seq_no"

Item = tuple[Mapping[str, Any], Mapping[str, Any] | None]
"""An action, and its body unless it is a deletion."""


@dataclass(frozen=True, slots=True)
class Outcome:
    status: int
    kind: str = ""
    """The error's `type`, if there was one."""
    reason: str = ""
    seq_no: int | None = None
    """Of the write, if there was one."""


def send_bulk(client: OpenSearch, items: Sequence[Item], **parameters: Any) -> list[Outcome]:
    """An outcome for each item. Those that OpenSearch is too busy for are sent again, or raise `Outage`."""
    outcomes: dict[int, Outcome] = {}
    waiting = list(range(len(items)))
    pauses = iter(BACK_OFF_SECONDS)
    while waiting:
        if (pause := next(pauses, None)) is None:
            raise Outage(f"OpenSearch cannot take writes now: {outcomes[waiting[0]].reason}")
        time.sleep(pause)
        outcomes.update(
            zip(waiting, _send_once(client, [items[p] for p in waiting], parameters), strict=True)
        )
        waiting = [place for place in waiting if is_passing(outcomes[place].status)]
    return list(outcomes.values())


def _send_once(client: OpenSearch, items: Sequence[Item], parameters: Mapping[str, Any]) -> list[Outcome]:
    # The helper's own retries would put the answers out of order.
    answers = streaming_bulk(
        client,
        items,
        chunk_size=len(items),
        max_chunk_bytes=BYTES_A_REQUEST,
        raise_on_error=False,
        expand_action_callback=lambda item: item,
        filter_path=_WANTED,
        **parameters,
    )
    outcomes = []
    try:
        for _, answer in answers:
            outcomes.append(_outcome(answer))
    except OpenSearchError as error:
        if error.status != TOO_LARGE:
            raise
        if len(rest := items[len(outcomes) :]) == 1:
            return [
                *outcomes,
                Outcome(TOO_LARGE, "too_large", "it is past the server's limit on a request's size"),
            ]
        for half in (rest[: len(rest) // 2], rest[len(rest) // 2 :]):
            outcomes += _send_once(client, half, parameters)
    return outcomes


def _outcome(answer: Mapping[str, Any]) -> Outcome:
    (result,) = answer.values()
    if error := result.get("error"):
        return Outcome(result["status"], error["type"], reason(error))
    return Outcome(result["status"], seq_no=result.get("_seq_no"))
