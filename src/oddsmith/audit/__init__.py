"""Does a real game's log match its theory?"""
