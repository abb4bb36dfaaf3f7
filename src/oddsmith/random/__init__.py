"""Random streams: a trial's words are a pure function of seed, stream name and trial number."""
