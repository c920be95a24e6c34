"""How one kernel calls another.

numba would optimise the callee and emit its machine code, and then do both again inside each of its
callers. Here a callee stays as plain LLVM code until it is linked into a kernel that Python calls.
"""

import inspect
from typing import Any

from numba.core import compiler
from numba.core.codegen import JITCodeLibrary
from numba.extending import intrinsic


class _Unoptimised(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        return

    def _finalize_final_module(self) -> None:
        self._finalized = True


def linked(kernel: Any) -> Any:
    """The numba type through which to call the function of the dispatcher `kernel`."""
    function, flags = kernel.py_func, compiler.Flags()
    kernel.targetdescr.options.parse_as_flags(flags, kernel.targetoptions)
    flags.no_compile = flags.no_cpython_wrapper = True

    def compile_for(typing: Any, *given: Any, **named: Any) -> Any:
        target, (_, arguments) = kernel.targetctx, kernel.fold_argument_types(given, named)
        library = _Unoptimised(target.codegen(), function.__qualname__)
        callee = compiler.compile_extra(
            typing, target, function, arguments, None, flags, {}, library=library
        )

        def call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            context.add_linking_libs([library])
            return context.call_internal(builder, callee.fndesc, signature, values)

        return callee.signature, call

    typing = inspect.Parameter("_typing", inspect.Parameter.POSITIONAL_ONLY)
    parameters = inspect.signature(function).parameters.values()
    compile_for.__signature__ = inspect.Signature([typing, *parameters])  # type: ignore[attr-defined]
    compile_for.__name__ = function.__name__
    callable_from_kernels = intrinsic(compile_for)
    kernel.typingctx.refresh()
    return kernel.typingctx.resolve_value_type(callable_from_kernels)
