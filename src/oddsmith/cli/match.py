"""`oddsmith match`."""

import typer

from oddsmith.cli.output_files import OutputFiles

HELP = """Play a match between two engines, or a tournament. It takes fastchess's flags.

\b
  -engine cmd=PROGRAM [name= dir= args= option.NAME= options=FILE]   the first is the one tested
  -each tc=10+0.1 | st= | byoyomi= | nodes= | depth=    [proto=usi timemargin= timeout= restart=on]
  -openings file=BOOK|builtin [format= order=random plies= start=]
  -rounds PAIRS   -games 1   -concurrency GAMES   -use-affinity   -srand SEED   -wait MS
  -tournament roundrobin|gauntlet [-seeds N]   -variant fischerandom
  -sprt elo0=0 elo1=5 [alpha= beta= model=normalized|logistic]
  -resign movecount= score= [twosided=]   -draw movenumber= movecount= score=   -maxmoves N
  -tb FOLDER [-tbpieces N]
  -recover        an engine that crashes or stalls loses the game, rather than stop the match
  -debug   -log file=FILE   -check-mate-pvs   -strict
  -pgnout file=GAMES.pgn|.kif|.csa [notation= nodes= seldepth= pv= append=]   -epdout file=FILE
  -ratinginterval PAIRS   -output format=cutechess   --json
  --save FILE.json   --report FILE.html    the result, and a page with plots
  --state FILE    where the games are kept; the same command then resumes
  --resume FILE   go on with the flags that are stored there
"""


def match(context: typer.Context) -> None:
    from oddsmith.cli.engines.match import run_match

    run_match(OutputFiles.among(["match", *context.args]))
