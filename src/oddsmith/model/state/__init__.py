"""State that outlives a trial: what is harmless, and how the rest is caught.

    watch     compares shared objects after each trial; start here
    objects   finds the objects that outlive a trial, and takes snapshots of them
    code      the model's functions as IR, with the names that each statement reads and writes
    aliases   alias analysis: what that code may do to a shared container
    tallies   counters and logs that never affect an outcome, as proved by `slices`
    scratch   globals that every trial sets before it reads them

A *lasting name* is a name whose value outlives a trial: a global, a closure variable or an
attribute.

A change that the trial itself undoes is allowed, but makes the trial run interpreted, and `exact`
refuses it. A `functools.cache` is allowed if its function draws nothing. A shared object that each
trial resets, as with `deck.clear()`, is refused.
"""
