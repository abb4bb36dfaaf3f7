"""What every kind of value builds on: kinds and their inference, and emitting LLVM code.

Start with `kinds`.
"""
