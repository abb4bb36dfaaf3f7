"""How a sweep is printed, plotted and stored. `report.registry` finds these modules.

Start with `text`.
"""
