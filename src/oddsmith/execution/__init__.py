"""Plays ranges of trials on threads, processes or a cluster, with the same results on each.

Start reading at `runner`.

runner         chooses how a run's trials are played, and checks compiled code against Python
model_set      the one or two models of a run, interpreted and compiled
blocks         the fixed blocks in which outcomes are summarised and merged
scheduling     cuts a range of trials into tasks for one of the next three pools
threads        plays compiled trials on threads
processes      plays interpreted trials on local processes
remote         plays trials on the user's executor or Dask cluster
worker         the entry points of a task on a remote worker
jobs           loads, compiles and plays a run on a remote worker
serialization  pickles the models for another process
"""
