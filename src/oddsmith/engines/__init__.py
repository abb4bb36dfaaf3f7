"""Matches, tournaments and tunes of chess or shogi engines. Start with `match`.

Nothing here imports Numba. A game's side 0 is the one that starts: White, or sente. A result is in
half points: 0, 1 or 2.

setup         what a user says about engines, books, records and adjudication
schedule      who plays whom, and with which colour
processes     an engine's pipes, and making sure that its process ends
affinity      which cores each game's engines get
log           the dialogue with the engines, on disk or on the screen
engine        UCI and USI
clocks        time controls
rules         chess and shogi: moves, endings, openings and records
openings      the opening book
adjudication  ending a game by its scores
comments      what a record says of each move
variations    checks on the lines that engines print
game          one game
game_pool     several games at once
ledger        the database of finished games, from which a run resumes
records       the files of games and of last positions, in step with the ledger
scores        the results of two engines as counts, and their test
tournament    the results of several engines, and their ratings
resources     opens and checks all that games need
match         a match or a tournament, from start to end
tune          SPSA on an engine's options
option_files  files of options to set or to tune
results_file  reads the results in a file of games
presentation  how the results are printed, plotted and saved
"""
