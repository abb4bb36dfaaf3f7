"""How runs and comparisons are shown and stored. Start with `text`.

`report.registry` says what `text`, `storage`, `plots` and `page` provide. `json` makes the records
for `--json`, and `draws` lists the draws of a replayed trial.
"""
