"""Pauses a trial between draws and stores it as bytes, so that equal states can be merged.

Two trials have equal bytes only if they will go on in the same way. Start reading at `machine`.

machine     runs a trial on an explicit stack, from one snapshot to the next
segments    rewrites a function as small ones, which run from one pause to the next
statements  writes the IR's statements as the Python lines of those segments
snapshots   turns the stack into bytes and back
consumers   versions of `sum`, `max` and other builtins that can pause
sets        stand-ins for sets, which merge whatever their order
shuffles    a stand-in for a shuffled list, which draws each item when it is looked at
errors      the reasons why a state cannot be merged
"""
