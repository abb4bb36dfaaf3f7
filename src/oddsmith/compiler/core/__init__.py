"""What every kind of value builds on: kinds, type inference, and emitting LLVM code.

Start with `kinds`, and then `emitter`, which is what a rule works with.
"""
