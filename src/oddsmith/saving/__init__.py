"""Results as JSON that every later release must open. Each field is written out by name."""
