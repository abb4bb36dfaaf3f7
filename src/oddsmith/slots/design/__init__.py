"""Changes a slot's strips or weights until it meets targets. Start reading at `tuning`.

tuning     `tune`: checks the request, and makes a variant for each return
targets    the figures that can be aimed at, and their tolerances
limits     the designer's rules for what may change
originals  the reels as they were, and the game that changed ones make
reels      a reel as it is being changed, and the moves that change it
search     chooses moves by their forecast, and keeps those that prove better
loss       weighs missed targets against changes
forecast   a linear model of what each move does, which learns from each try
gauge      measures a candidate, exactly or on common random numbers
variants   the result
game_copy  writes a variant's files, in the layout of the originals
"""
