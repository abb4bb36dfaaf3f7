"""Turns the text of an LLVM module into an object file.

It can run as a script, from standard input to standard output, and so imports nothing of ours.
"""

import re
import sys
from typing import Any

from llvmlite import binding


def target_machine(level: int = 3) -> Any:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    binding.initialize_native_asmparser()
    target = binding.Target.from_triple(binding.get_process_triple())
    try:
        features = binding.get_host_cpu_features().flatten()
    except RuntimeError:  # LLVM cannot tell on every system
        features = ""
    relocation = "static" if target.name.startswith("x86") else "default"
    return target.create_target_machine(
        binding.get_host_cpu_name(),
        features,
        opt=level,
        reloc=relocation,
        codemodel="jitdefault",
        jit=True,
    )


def object_code(text: str, is_optimised: bool) -> bytes:
    """Code that is not optimised compiles in a third of the time, and runs about 40 % longer."""
    machine = target_machine(3 if is_optimised else 1)
    header = f'target triple = "{machine.triple}"\ntarget datalayout = "{machine.target_data}"\n'
    module = binding.parse_assembly(header + text, binding.create_context())
    module.verify()
    if is_optimised and "!llvm.loop" in text:
        module = _unrolled(module, machine)
    builder = _pass_builder(machine)
    passes = builder.getModulePassManager() if is_optimised else _basic_passes()
    passes.run(module, builder)
    return bytes(machine.emit_object(module))


def _basic_passes() -> Any:
    passes = binding.create_new_module_pass_manager()
    passes.add_always_inliner_pass()
    passes.add_global_dead_code_eliminate_pass()
    passes.add_sroa_pass()
    passes.add_simplify_cfg_pass()
    return passes


def _pass_builder(machine: Any) -> Any:
    options = binding.create_pipeline_tuning_options(speed_level=3)
    options.loop_vectorization = options.slp_vectorization = False
    return binding.create_pass_builder(machine, options)


def _unrolled(module: Any, machine: Any) -> Any:
    """Unroll the marked loops, and then remove the marks.

    LLVM would print a warning for each request to unroll that it had not met by the end.
    """
    inliner = binding.create_new_module_pass_manager()
    inliner.add_always_inliner_pass()
    inliner.run(module, _pass_builder(machine))
    for function in module.functions:
        if not function.is_declaration and "!llvm.loop" in str(function):
            builder = _pass_builder(machine)
            builder.getFunctionPassManager().run(function, builder)
    return binding.parse_assembly(
        re.sub(r", !llvm\.loop !\d+", "", str(module)), binding.create_context()
    )


if __name__ == "__main__":
    sys.stdout.buffer.write(object_code(sys.stdin.read(), sys.argv[1] == "True"))
