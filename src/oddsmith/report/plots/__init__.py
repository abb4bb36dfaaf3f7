"""Matplotlib pictures. `figures` draws one, and `style` has the colours and ticks of all."""
