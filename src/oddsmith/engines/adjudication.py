"""Ending a game early, by the engines' own scores or by its length."""

from oddsmith.engines.rules import Ending, Position
from oddsmith.engines.setup import Adjudication

MATE = 100_000  # in centipawns. A mate in n scores this less n


class Adjudicator:
    """Follows one game's scores, and ends it under the same rules as fastchess."""

    def __init__(self, rules: Adjudication, edition: int) -> None:
        self._rules, self._edition = rules, edition
        self._plies = self._level = self._large = 0  # the last two count plies in a row
        self._losing = [0, 0]

    def after(
        self, mover: int, score: int | None, position: Position, sides: tuple[str, str]
    ) -> Ending | None:
        rules, self._plies = self._rules, self._plies + 1
        if rules.resign_count and (loser := self._loser(mover, score)) is not None:
            return Ending(2 * loser, f"{sides[1 - loser]} wins by adjudication", "adjudication")
        if rules.draw_count:
            is_level = score is not None and abs(score) <= min(rules.draw_score, MATE / 2)
            self._level = (0 if position.has_progressed else self._level) + 1 if is_level else 0
            if position.full_moves >= rules.draw_after and self._level >= 2 * rules.draw_count:
                return Ending(1, "Draw by adjudication", "adjudication")
        if rules.most_moves and self._plies >= 2 * rules.most_moves:
            return Ending(1, "Draw by adjudication", "move limit")
        return None

    def _loser(self, mover: int, score: int | None) -> int | None:
        rules, limit = self._rules, min(self._rules.resign_score, MATE / 2)
        is_losing = score is not None and score <= -limit
        is_winning = score is not None and score >= limit
        # Edition 1 also asked each score to answer the one before, and ended at either side's move.
        if self._edition == 1 and is_winning != bool(self._losing[1 - mover]):
            self._large = 0
        self._large = self._large + 1 if is_losing or is_winning else 0
        self._losing[mover] = self._losing[mover] + 1 if is_losing else 0
        run = self._large // 2 if rules.two_sided else self._losing[mover]
        if run < (rules.resign_count or 0):
            return None
        if self._edition == 1:
            return mover if is_losing else 1 - mover
        return mover if (score or 0) < 0 else None
