"""The game of checkpoint_files.json, which was written when it lay in another folder."""

from pathlib import Path


def game(rng):
    if rng.chance(1e-5):
        return int(Path(__file__).with_suffix(".txt").read_text())
    return rng.die(6)
