"""Runs a suite under one budget."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from oddsmith import check
from oddsmith.check.suites.bias import judged, self_test, self_test_of_replay
from oddsmith.check.suites.suite_file import Game, Suite
from oddsmith.simulation.estimates import Output
from oddsmith.simulation.simulate import simulate


def run_suite(
    suite: Suite, repeat: str, test_itself: bool, playing: Mapping[str, Any]
) -> check.Batch:
    """With `test_itself`, a verdict follows each check on whether it catches a biased case.

    `playing` has the keywords of `simulate` that say where trials are played, and who is told.
    """
    pairs = [pair for game in suite.games for pair in _checks(game, suite.seed, playing)]
    batch = check.batch(
        (replace(verdict, repeat=repeat) for verdict, _ in pairs), alpha=suite.alpha
    )
    if not test_itself:
        return batch
    # Holm may have eased a share because another check failed. A lone bug gets the least.
    alpha = suite.alpha / max(1, sum(each.kind == "statistical" for each in batch))
    return replace(batch, verdicts=(*batch, *(test(alpha) for _, test in pairs)))


def record_missing(suite: Suite) -> Iterator[str]:
    """Write the replay files that do not exist yet, giving the name of each."""
    for game in suite.games:
        if game.replay and not game.replay.exists():
            check.record(game.model, game.replay, params=game.params, seed=suite.seed)
            yield str(game.replay)


def _checks(
    game: Game, root_seed: int, playing: Mapping[str, Any]
) -> Iterator[tuple[check.Verdict, Callable[[float], check.Verdict]]]:
    if path := game.replay:
        verdict = check.replays(game.model, path, params=game.params, name=f"{game.name}: replay")
        yield verdict, lambda _: self_test_of_replay(path, verdict.name)
    if not game.expectations:
        return
    # From the name, so that adding or moving another check changes nothing here.
    seed = int.from_bytes(hashlib.sha256(f"{root_seed} {game.name}".encode()).digest()[:6])
    bounds = None if game.bounds is None else {game.output: game.bounds}

    def output_of(trials: int) -> Output:
        run = simulate(
            game.model,
            params=game.params,
            trials=trials,
            seed=seed,
            bounds=bounds,
            **playing,
        )
        return run[game.output]

    first = output_of(1)
    for expectation in game.expectations:  # so that a slip does not cost the run
        judged(expectation, first, None)
    output = output_of(game.trials)
    for expectation in game.expectations:
        yield judged(expectation, output, None), partial(self_test, expectation, output)
