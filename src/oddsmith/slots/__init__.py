"""Slot machines: their rules, their play and their PAR sheets. Start reading at `slot`.

A win is in total bets. Internally it is a whole number of units, `Rules.per_bet` to the bet.

slot             `Slot`: the game as a model, and the parts that other models can call
rules            a game's definition
validation       builds the rules from a user's arguments
game_file        reads those arguments from a TOML file
reel_tables      reads the tables of strips, pays and lines that the file names
lookups          the rules as tables of integers, from which the game is played
tracks           evaluates a line, or a symbol's ways, one reel at a time
counting         counts every combination of stops by dynamic programming
spins            the figures of a single spin
sessions         the total of many rounds, and the chance that a bankroll lasts
likely_mistakes  warnings about rules that are allowed but seldom meant
sheet            `ParSheet`, which gathers all the figures
presentation     prints, plots, stores and exports the sheet
"""

from oddsmith.slots.rules import FreeSpins
from oddsmith.slots.sheet import ParSheet, Simulated
from oddsmith.slots.slot import Round, Slot

__all__ = ["FreeSpins", "ParSheet", "Round", "Simulated", "Slot"]
