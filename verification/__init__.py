"""Slow calibration, which reaches its own verdict. Run it with `make verify`."""
