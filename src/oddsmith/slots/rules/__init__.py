"""A slot's rules, from what the user wrote. Start reading at `definition`.

settings     the keywords of `Slot`, which are also the keys of a game's file
game_file    reads them from TOML; `reel_tables` reads the tables that the file names
validation   turns them into `Rules`, with `modes`, `bonuses` and the checks in `values`
definition   `Rules`, and its parts
multipliers  how the multipliers of several wilds combine
tracks       reads a win one reel at a time, for both playing and counting
"""
