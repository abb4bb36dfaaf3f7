"""Slow calibration, which reaches its own verdict. Run it with `make verify`."""

import os

os.environ["ODDSMITH_CACHE"] = ""  # every search is made afresh, and none is left behind
