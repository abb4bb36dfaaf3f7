"""What each operator, builtin and method means in compiled code.

A function that takes `code` emits instructions. One that does not is a twin: plain Python that
does what CPython or NumPy does in C, and is compiled like a helper of the model.
"""
