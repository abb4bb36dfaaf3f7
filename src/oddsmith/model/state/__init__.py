"""State that outlives a trial: what is harmless, and how the rest is caught.

code      the model's functions as IR, with what each variable is a part of
aliases   what that code may do to a lasting container, by whatever name
tallies   counters and logs that never reach an outcome, as their `slices` show
scratch   globals that every trial sets before it reads them
objects   the objects that outlive a trial, and snapshots of them
watch     compares those after each trial; start here
"""
