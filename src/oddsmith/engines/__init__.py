"""Matches between chess or shogi engines. Nothing here imports Numba. Start with `match`.

setup         what a user says about engines, books, records and adjudication
schedule      who plays whom, and with which colour
processes     an engine's pipes, and making sure that it dies
affinity      which cores each game's engines get
log           the dialogue with the engines, on disk or on the screen
engine        UCI and USI
clocks        time controls
rules         chess and shogi: moves, endings, openings and records
openings      a book of any size
adjudication  ending a game by its scores
comments      what a record says of each move
variations    checks on the lines that engines print
game          one game
arena         games side by side
ledger        the games so far, on disk
records       the files of games and of last positions, in step with the ledger
scores        two engines' results as counts, and their test
tournament    those of several engines, and their ratings
venue         all that games need, opened and checked
match         a match or a tournament, from start to end
option_files  options to set or to tune
results_file  the results in a file of games
"""
