"""Speed, as ratios to peers timed in the same run."""

import os

os.environ["ODDSMITH_CACHE"] = ""  # every search is made afresh, and none is left behind
