"""One module for each kind of value: its layout, its constants, and its methods.

A method is a rule, which takes `code` and emits instructions, or a twin: plain Python that does
what CPython does in C, and is compiled like a helper of the model. `compiler.language` collects
them. Start with `enums`, which is short, and then `sequences` and `lists`.
"""
