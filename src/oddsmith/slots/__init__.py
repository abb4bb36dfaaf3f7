"""Slot machines: their rules, their play and their exact figures.

rules     a game's definition
checking  that definition from a user's arguments
reading   that definition from a TOML file and its tables
tracks    a line, or a symbol's ways, read one reel at a time
lookups   the rules as tables of whole numbers
slot      the game as a model, and the parts of it that other models can call
counting  every combination of stops, merged wherever the same tracks are still open
spins     the figures of one set of strips
sessions  the total of many rounds, and how long a bankroll lasts
advice    what may be a mistake
sheet     the PAR sheet
"""

from oddsmith.slots.rules import FreeSpins
from oddsmith.slots.sheet import ParSheet, Simulated
from oddsmith.slots.slot import Round, Slot

__all__ = ["FreeSpins", "ParSheet", "Round", "Simulated", "Slot"]
