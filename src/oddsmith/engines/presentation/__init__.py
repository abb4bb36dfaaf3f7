"""How matches, tournaments and tunes are shown and stored.

`report.registry` says what each module provides.
"""
