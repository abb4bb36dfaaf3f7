"""Every path of a finite game, in machine code."""
