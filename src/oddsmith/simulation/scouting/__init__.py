"""Finds a model's rare outcomes and their chances, which every sound interval needs.

The scout has its own fixed seed, and its trials never count toward an estimate. Start with `scout`.

    scout        the entry, and the cache of findings
    paths        plays every path of a small game
    rounds       otherwise: searches, reads the code for what is missing, and searches again
    search       one round: plain trials, climbs to each extreme, and forced draws
    chains       the Markov chains of a climb
    forcing      draws that are forced into rare stretches, which `landmarks` marks out
    envelope     pools what those show into the estimate of a tail
    prizes       reads the code for the prizes that no trial reached
    probe        plays `trials` from tapes, compiled or else by `interpreted` and `tracing`
    branches     what interpreted trials reached within a line
"""
