"""Matches between chess or shogi engines. Nothing here imports Numba.

setup         what a user says about engines, books and adjudication
processes     an engine's pipes, and making sure that it dies
engine        UCI and USI
clocks        time controls
rules         chess and shogi: moves, endings, openings and records
openings      a book of any size
adjudication  ending a game by its scores
game          one game
arena         games side by side
ledger        the games so far, on disk
records       the file of games, in step with the ledger
scores        pairs as counts, in scheduled order
match         all of that as a match
option_files  options to set or to tune
results_file  another runner's results
"""
