"""`oddsmith match`."""

import typer

from oddsmith.cli.keeping import Keeper

HELP = """Play two engines in pairs of games. It takes fastchess's flags.

\b
  -engine cmd=PROGRAM [name= dir= args= option.NAME= options=FILE]   twice; the first is tested
  -each tc=10+0.1 | st= | byoyomi= | nodes= | depth=    [proto=usi timemargin= timeout= restart=on]
  -openings file=BOOK|builtin [format= order=random plies= start=]
  -rounds PAIRS   -concurrency GAMES   -srand SEED   -variant fischerandom
  -sprt elo0=0 elo1=5 [alpha= beta= model=normalized|logistic]
  -resign movecount= score= [twosided=]   -draw movenumber= movecount= score=   -maxmoves N
  -pgnout file=GAMES.pgn|.kif|.csa [notation= nodes= seldepth= append=]
  -ratinginterval PAIRS   -output format=cutechess   --json
  --save FILE.json   --report FILE.html    the result, and a page with plots
  --state FILE    where the games are kept; the same command then resumes
  --resume FILE   go on with the flags that are stored there
"""


def match(context: typer.Context) -> None:
    from oddsmith.cli.matching import run_match

    run_match(Keeper.among(["match", *context.args]))
