"""Random streams: a trial's words are a pure function of seed, stream name and trial number.

Start with `streams`, which specifies the generator in plain Python. `native` is the same generator
as machine code, and `variates` turns random bits into uniform, exponential and normal numbers.
"""
