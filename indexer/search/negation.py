"""A minus in words, and how far it reaches: `without a red collar`, `except Rome and Venice`."""

from collections.abc import Sequence
from dataclasses import replace

from indexer.search.clauses import Clause
from indexer.search.loose import LooseText
from indexer.search.syntax import Token

_JOINTS = ("and", "or", "nor")
_DETERMINERS = ("a", "an", "any", "my", "our", "the")


def excluded(loose: LooseText, minus: Sequence[Token], tokens: Sequence[Token]) -> tuple[list[Clause], int]:
    """What the words of a minus exclude among the loose tokens after them, and how many tokens that takes."""
    tokens = [replace(token, negated=True) for token in tokens]
    clauses: list[Clause] = []
    gaps: list[Sequence[Token]] = []
    end = 0
    while end == 0 or _goes_on(tokens, end):
        start = end + (end > 0 and tokens[end].typed in _JOINTS)
        while start < len(tokens) and (filler := loose.piece(tokens[start:]))[0] is None:
            start += filler[1]
        if start == len(tokens):
            break
        gaps.append(tokens[end:start])
        clause, length = _item(loose, tokens[start:])
        clauses.append(clause)
        end = start + length
    if len(clauses) == 1:
        return [replace(clauses[0], attached=(*minus, *gaps[0]))], end
    # The others of a list still need the minus when one is taken out.
    beside = (*gaps[1:], *gaps[-1:])
    return [replace(clause, attached=gap) for clause, gap in zip(clauses, beside, strict=True)], end


def _goes_on(tokens: Sequence[Token], end: int) -> bool:
    return end < len(tokens) and (tokens[end].typed in _JOINTS or tokens[end - 1].typed.endswith(","))


def _item(loose: LooseText, tokens: Sequence[Token]) -> tuple[Clause, int]:
    """One name, date or word, or the words that make one phrase up to the next preposition."""
    clause, end = loose.negated(tokens)
    assert clause
    place = end
    while clause.kind == "meaning" and place < len(tokens) and not _goes_on(tokens, place):
        piece, length = loose.piece(tokens[place:])
        if isinstance(piece, Clause) or (piece is None and tokens[place].typed not in _DETERMINERS):
            break
        place += length
        if piece:
            longer, *others = loose.clauses(tokens[:place], False)
            if others or not longer.is_guessed:
                break
            clause, end = longer, place
    return clause, end
