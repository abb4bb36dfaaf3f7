"""`oddsmith replay`."""

from typing import Annotated

import oddsmith
from oddsmith.cli import arguments, parsing
from oddsmith.cli.console import complain, running_users_code, show
from oddsmith.cli.models import load_model


def replay(
    model: arguments.ModelName,
    seed: Annotated[int, arguments.seed_option("The seed of the run.")],
    trial: Annotated[int, arguments.count_option("The trial's number, from 0.", metavar="NUMBER")],
    param: arguments.Param = None,
    antithetic: arguments.Antithetic = False,
    stratify: arguments.Stratify = None,
    importance: arguments.Importance = None,
    reduce: arguments.Reduce = None,
    max_draws: arguments.MaxDraws = None,
    as_json: arguments.Json = False,
) -> None:
    """Play one trial of a run again, draw by draw."""
    from oddsmith.report.json import to_json
    from oddsmith.simulation.presentation.draws import describe_draws

    try:
        with running_users_code():
            function = load_model(model)
            result = oddsmith.replay(
                function,
                params=parsing.parameters(param, function),
                seed=seed,
                trial=trial,
                **parsing.drawing(antithetic, stratify, importance, max_draws, reduce),
            )
    except oddsmith.ModelError as error:
        if error.draws:
            complain(describe_draws(error.draws) + "\n")
        raise
    show(to_json(vars(result)) if as_json else str(result))
