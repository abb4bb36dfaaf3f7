"""The files that Stake Engine takes: an index of modes, each with a lookup table and books.

index        reads `index.json`
lookup       reads and writes a lookup table
checks       the platform's checks of them all
reweighting  changes a table's weights as little as meets some targets
"""
