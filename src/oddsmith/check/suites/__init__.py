"""A file of checks for CI: reading it, running it, and testing that its checks can fail."""
