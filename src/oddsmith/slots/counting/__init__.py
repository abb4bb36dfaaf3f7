"""Works out a slot's exact figures. Start reading at `rounds`.

combinations  counts every combination of stops, reel by reel, without visiting each one
spins         the outcomes of one spin: from those counts, or from `exact` on the spin's model
bonuses       the outcomes of one bonus game
rounds        the mean and the variance of a round, from its spins and bonuses
round_table   the chance of each win of a round, by generating functions
"""
