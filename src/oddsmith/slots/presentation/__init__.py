"""How PAR sheets are shown and stored.

`report.registry` says what each module provides.
"""
