"""Lighthouse's paid game with cascades and a win cap, which no slot file can describe.

Winning symbols vanish, the rest fall, and the strip above refills each reel. Each cascade pays one
time more than the last.
"""

from pathlib import Path

from oddsmith.slots import Slot

SLOT = Slot.read(Path(__file__).parent / "lighthouse" / "game.toml")


def cascade(window, stops):
    """Changes both in place."""
    winning = SLOT.winning_cells(window)
    for reel in range(len(window)):
        kept = [symbol for row, symbol in enumerate(window[reel]) if not winning[reel][row]]
        fallen = len(window[reel]) - len(kept)
        stops[reel] -= fallen
        window[reel] = [SLOT.symbol_at(reel, stops[reel] + row) for row in range(fallen)] + kept


def spin(rng, cap=500):
    stops = SLOT.stops(rng)
    window = SLOT.window_at(stops)
    total, times = 0.0, 1
    while total < cap and (win := SLOT.line_win(window)):
        total += times * win
        times += 1
        cascade(window, stops)
    return min(total + SLOT.scatter_win(window), cap)
