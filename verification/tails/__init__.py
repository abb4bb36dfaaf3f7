"""Games whose large prizes are rare. Each module's MEANS has its games' true means.

`arcade`, `bonuses`, `casino`, `contests`, `online` and `pastimes` were written by models that had
seen neither oddsmith's code nor its manual.
"""
