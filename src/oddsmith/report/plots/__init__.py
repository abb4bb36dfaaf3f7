"""Matplotlib plots that several kinds of result share.

Start with `figures`, which draws any plot on axes or as SVG. `distributions` and `traces` are
plots, and `style` has their colours and ticks.
"""
