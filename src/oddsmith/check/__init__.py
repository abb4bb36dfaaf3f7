"""Checks that a game does what its theory says. Each returns a `Verdict`, and is of one kind:

statistical  `mean`, `rate` and `distribution`, each with a stated false-alarm rate
close        `close`, for two formulas that should agree to floating-point precision
identical    `identical` and `replays`, for outputs that should agree to the bit

Start reading at `decision`, which turns an interval into a verdict. `means`, `rates` and
`distributions` compute those intervals, and `agreement` and `replay_files` hold the other checks.
`audit` applies the checks to a game's log, and `suites` runs a TOML file of them.
"""

from oddsmith.check.agreement import close, identical
from oddsmith.check.batches import Batch, batch
from oddsmith.check.distributions import distribution
from oddsmith.check.means import mean
from oddsmith.check.rates import rate
from oddsmith.check.replay_files import record, replays
from oddsmith.check.sample_size import trials_needed
from oddsmith.check.verdicts import Verdict

__all__ = [
    "Batch",
    "Verdict",
    "batch",
    "close",
    "distribution",
    "identical",
    "mean",
    "rate",
    "record",
    "replays",
    "trials_needed",
]
