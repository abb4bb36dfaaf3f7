"""How often the intervals of a simulated PAR sheet hold, for games whose true figures are known.

python -m verification.slots [RUNS]
"""

import sys
from collections import defaultdict
from pathlib import Path

from oddsmith.slots import Slot, par_sheet

LIGHTHOUSE = Path(__file__).parents[1] / "examples/lighthouse/game.toml"
TRIALS = 200_000


def pairs(found, truth):
    """Each simulated figure with its true value, under the name of its kind."""
    yield "return and SD", found.rtp, truth.rtp
    yield "return and SD", found.standard_deviation, truth.standard_deviation
    for low, high, *figures in found.win_ranges:
        expected = truth.round.between(low, high)
        kind = "common ranges" if expected[0] * TRIALS > 30 else "rare ranges"
        yield from ((kind, *each) for each in zip(figures, expected, strict=True))
    yield "the cap", found.round.at_least(truth.round.top_win), truth.round.top_win_chance
    for rounds in (100, 10**5):
        yield from (
            ("bands", *it) for it in zip(found.band(rounds), truth.band(rounds), strict=True)
        )
    yield "bankrolls", found.survival(20, 100), truth.survival(20, 100)


def main():
    slot = Slot(**Slot.read(LIGHTHOUSE).settings | {"max_win": 400})
    truth, held, widths = slot.exact(), defaultdict(list), []
    for seed in range(int(sys.argv[1]) if sys.argv[1:] else 40):
        found = par_sheet(slot.model, trials=TRIALS, seed=seed, max_paths=1)
        for kind, figure, value in pairs(found, truth):
            held[kind].append(figure.low <= value <= figure.high)
        cap = found.round.at_least(400)
        widths.append(cap.high / cap.low if cap.low else float("inf"))
    for kind, hits in held.items():
        print(f"{kind:15} {sum(hits)} of {len(hits)}")
    print(f"The cap comes 1 in {1 / truth.round.top_win_chance:,.0f}.")
    print(
        f"Its interval's ends differ by a median factor of {sorted(widths)[len(widths) // 2]:.0f}."
    )


if __name__ == "__main__":
    main()
