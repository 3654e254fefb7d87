"""A Numba compiler for functions that only compiled code calls, which spares needless work.

Each of them is inlined into its callers, so machine code of its own would never run.
"""

from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

# Passes for what no such function has: with blocks, inner functions and array expressions.
_UNUSED = {"with_lifting", "inline_closure_likes", "make_function_op_code_to_jit_function"}
_UNUSED |= {"inline_inlinables", "find_literally", "literal_unroll", "LiteralPropagation"}
_UNUSED |= {"nopython_rewrites", "dump_parfor_diagnostics"}


class _WithoutMachineCode(JITCodeLibrary):
    def _finalize_final_module(self) -> None:
        self._finalized = True


class ForInlining(Compiler):
    def define_pipelines(self) -> Any:
        context = self.state.targetctx
        self.state.library = _WithoutMachineCode(context.codegen(), self.state.func_id.func_name)
        # Numba uses the entry point only as a key, but insists on a built-in function.
        self.state.targetctx = context.subtarget(get_executable=lambda *_: [].copy)
        (pipeline,) = super().define_pipelines()
        pipeline.passes[:] = [each for each in pipeline.passes if each[0].name() not in _UNUSED]
        pipeline.finalize()
        return [pipeline]
