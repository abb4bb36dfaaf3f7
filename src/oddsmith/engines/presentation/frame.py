"""Matches, tournaments and engines' tunes as frames."""

from numbers import Real

from oddsmith.engines.match import Match
from oddsmith.engines.tournament import Tournament
from oddsmith.engines.tune import EngineTune
from oddsmith.report.frames import Frame


def frame(result: Match | Tournament | EngineTune) -> Frame:
    """A match has one row, a tournament one for each engine, and a tune one for each update."""
    if isinstance(result, EngineTune):
        names = [each.name for each in result.plan.parameters]
        return Frame([dict(zip(names, point, strict=True)) for point in result.path])
    if isinstance(result, Tournament):
        return Frame(result.figures()["ratings"], ["name"])
    figures = result.figures().items()
    numbers = {
        name: it for name, it in figures if isinstance(it, Real) and not isinstance(it, bool)
    }
    numbers.pop("seed", None)
    return Frame([{"match": " vs ".join(result.names), **numbers}], ["match"])
