"""How PAR sheets are shown and stored.

`report.registry` says what each module provides. `tables` has the tables that the text, the page
and the workbook share, made of `cells`. `game_tables` has the game itself, for the workbook.
`variants` presents the results of tuning.
"""
