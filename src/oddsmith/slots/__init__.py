"""Slot machines: their rules, their play and their PAR sheets. Start reading at `slot`.

A win is in total bets. Internally it is a whole number of units, `Rules.per_bet` to the bet.

slot          `Slot`: the game as a model, and the parts that other models can call
rules         reads and checks a game's definition
play          plays a round, from parts that combine
assembly      puts together the parts that the rules need
counting      works out exact figures
sheets        PAR sheets, of a slot or of any model, exact or simulated
presentation  prints, plots, stores and exports them
design        tunes strips and weights toward targets
stake         reads, checks and reweights the files of Stake Engine
"""

from oddsmith.slots.rules.settings import FreeSpins
from oddsmith.slots.sheets.figures import Simulated
from oddsmith.slots.sheets.model_sheet import par_sheet
from oddsmith.slots.sheets.sheet import Sheet
from oddsmith.slots.sheets.slot_sheet import ParSheet
from oddsmith.slots.slot import Round, Slot
from oddsmith.slots.stake.reweighting import reweight

__all__ = ["FreeSpins", "ParSheet", "Round", "Sheet", "Simulated", "Slot", "par_sheet", "reweight"]
