"""Files of checks, for `oddsmith check`.

Start with `suite_file`, which reads one. `runner` runs it, and `bias` holds `--self-test`.
"""
