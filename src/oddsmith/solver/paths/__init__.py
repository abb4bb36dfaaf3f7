"""Enumerates every path of a finite game in machine code. Start reading at `enumeration`.

enumeration      estimates the number of paths, and shares the paths among threads
walker           compiles the model, and plays one branch of the tree of paths
odometer         the compiled depth-first loop over a branch
compiled_script  the draws of the compiled model, which read a path from memory
"""
