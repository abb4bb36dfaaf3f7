"""Finds a model's rare outcomes and their chances, which an interval must allow for.

The scout has a fixed seed and a fixed amount of work, and its trials never count toward an
estimate. Start with `scout`.

    scout              the entry point, and the cache of `findings`
    disk_cache         keeps findings for later processes
    literals           recognises a game that has no prizes
    paths              plays every path of a small game
    rounds             for a larger game: searches, looks for missing prizes, and searches again
    search             one round: plain trials, a climb into each tail, and forced draws
    guided_search      climbs toward a prize's own condition
    subset_simulation  the Markov chains of a climb, and their `moves`
    descents           runs chains down from a prize, to tell how much of it the climbs missed
    forcing            forces draws into rare stretches of their values, chosen by `landmarks`
    tail_estimator     pools the samples (`weighted_trials`) into the estimate of a tail
    prizes             reads the code for the prizes that no trial reached
    run_evidence       reads it again, if a run reaches code whose worth the scout could not tell
    probe              plays trials from tapes, compiled or by `interpreted_tapes` and `tracing`
    climbs             repeats whole climbs, to measure a far tail for a PAR sheet
    branches           the branch coverage of interpreted trials

A *climb* is one run of subset simulation, through rising levels of an outcome. A *tape* records the
random words behind a trial's draws, and an *order* asks for a trial that repeats a parent's tape
with one word changed. A *site* is a line and a kind of draw. `compiler.tapes` has the details. A
*family* is the trials that descend from one plain trial.
"""
