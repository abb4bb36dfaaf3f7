"""PAR sheets. Start reading at `sheet`.

sheet            `Sheet`: the figures that follow from the wins of a round, whatever made them
slot_sheet       `ParSheet`, which adds those of a `Slot`'s spins, features and symbols
awards           what pays as the reels land, and how often
model_sheet      `par_sheet`, for any model or table of wins
as_exact         a slot's sheet as a result of `exact`
figures          a figure is exact, or else `Simulated`
wins             a distribution of wins that is known
sampled_wins     one that is simulated; `rare_wins` measures its far tail
sessions         the total of many rounds, and the chance that a bankroll lasts
likely_mistakes  warnings about rules that are allowed but seldom meant
"""
