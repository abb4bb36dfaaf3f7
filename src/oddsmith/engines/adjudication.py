"""Ending a game early, by the engines' own scores or by its length."""

from dataclasses import dataclass

MATE = 100_000  # less the moves to it, in centipawns


@dataclass(frozen=True)
class Adjudication:
    """A count of None turns its rule off. A move is one by each side."""

    draw_after: int = 0
    draw_count: int | None = None
    draw_score: int = 0
    resign_count: int | None = None
    resign_score: int = 0
    two_sided: bool = False
    most_moves: int | None = None


class Adjudicator:
    def __init__(self, rules: Adjudication) -> None:
        self._rules = rules
        self._plies = self._level = self._agreed = 0
        self._losing = [0, 0]

    def after(self, mover: int, score: int | None, is_progress: bool, moves: int) -> int | None:
        """The mover's half points if the game ends here. `moves` are complete, with the
        opening's.
        """
        rules, limit = self._rules, self._rules.resign_score
        self._plies += 1
        is_level = score is not None and abs(score) <= min(rules.draw_score, MATE / 2)
        self._level = (0 if is_progress else self._level) + 1 if is_level else 0
        is_losing = score is not None and score <= -min(limit, MATE / 2)
        is_winning = score is not None and score >= min(limit, MATE / 2)
        # Both agree while each ply's score is large, and opposite to the one before.
        is_answer = self._losing[1 - mover] if is_winning else not self._losing[1 - mover]
        self._agreed = (self._agreed if is_answer else 0) + 1 if is_losing or is_winning else 0
        self._losing[mover] = self._losing[mover] + 1 if is_losing else 0
        run = self._agreed // 2 if rules.two_sided else self._losing[mover]
        if rules.resign_count and run >= rules.resign_count:
            return 0 if is_losing else 2
        if rules.draw_count and moves >= rules.draw_after and self._level >= 2 * rules.draw_count:
            return 1
        return 1 if rules.most_moves and self._plies >= 2 * rules.most_moves else None
