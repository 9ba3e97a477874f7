"""The one decorator that compiles our functions.

Numba would optimise each function, make its machine code and wrap it for Python, and then do all
that again inside each of its callers. Here only an *entry*, a function that Python calls, gets the
whole treatment. Its *callees* stay LLVM code, which is linked into it and optimised once.
"""

import functools
import gc
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import binding as llvm
from numba.core import codegen, compiler, typed_passes, types, untyped_passes
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher

from easthaven_env.core.cache import Cache

Function = TypeVar("Function", bound=Callable[..., Any])

# For a variable that is given integers of several kinds, which numba would widen to a float.
int64: Any = np.int64


def compiled(function: Function) -> Function:
    """Compile `function` on first use, and cache it on disk if any folder can be written.

    It may not allocate: leaving out numba's reference counts (`_nrt`) is what makes small
    functions free and threads scale.
    """
    return _compile(function, fastmath=False)


def compiled_floats(function: Function) -> Function:
    """Like `compiled`, but sums of floats may be reordered, so that they vectorise."""
    return _compile(function, fastmath={"reassoc", "contract", "nsz"})


def _compile(function: Function, fastmath: bool | set[str]) -> Function:
    flags: Any = {"nopython": True, "nogil": True, "error_model": "numpy", "fastmath": fastmath}
    flags |= {"_nrt": False, "no_cfunc_wrapper": True}  # no function of ours is passed as a value
    return cast(Function, _Entry(function, {}, flags))


class _Entry(CPUDispatcher):
    def __init__(self, function: Any, local_types: Any, flags: Any) -> None:
        super().__init__(function, local_types, flags, _EntryCompiler)
        self._cache = Cache(function)

    def compile(self, signature: Any) -> Any:
        with _compiling(), self._cache.turn(signature, self.targetctx):
            return super().compile(signature)

    @functools.cached_property
    def _callee(self) -> "_Callee":
        flags = self.targetoptions | {"no_cpython_wrapper": True}
        return _Callee(self.py_func, {}, flags, _CalleeCompiler)

    @property
    def _numba_type_(self) -> Any:
        """What compiled code sees under this function's name."""
        return types.Dispatcher(self._callee)


class _Callee(CPUDispatcher):
    def get_call_template(self, args: Any, kws: Any) -> Any:
        return super().get_call_template([*map(_widened, args)], kws)

    def add_overload(self, code: Any) -> None:
        """Numba tells functions apart by their entry points. For want of one, its description."""
        self.targetctx.insert_user_function(code.fndesc, code.fndesc, [code.library])
        self.overloads[code.signature.args] = code._replace(entry_point=code.fndesc)


def _widened(kind: Any) -> Any:
    """Numba would compile a callee anew for each constant, and for each width of integer."""
    kind = types.unliteral(kind)
    return types.int64 if kind in types.integer_domain - {types.uint64} else kind


@contextmanager
def _compiling() -> Iterator[None]:
    """NUMBA_DISABLE_JIT is left to the user's own code: run by Python, ours would overflow its
    narrow integers. Collecting garbage would take a tenth of the time, or more beside torch.
    """
    config: Any = numba.config
    with global_compiler_lock:
        was_disabled, was_collecting = config.DISABLE_JIT, gc.isenabled()
        try:
            config.DISABLE_JIT = False
            gc.disable()
            yield
        finally:
            config.DISABLE_JIT = was_disabled
            if was_collecting:
                gc.enable()
                gc.collect(1)  # now, and not in the middle of what someone is timing


class _Library(codegen.JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        """Only tidy up, so that there is less to link. The entry's passes do the rest."""
        module.data_layout = self._codegen._data_layout
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_simplify_cfg_pass()
        passes.add_instruction_combine_pass()
        passes.add_simplify_cfg_pass()
        passes.run(module, self._codegen._pass_builder())


class _EntryLibrary(_Library):
    def _optimize_final_module(self) -> None:
        """As private functions, callees are inlined more often, and dropped once they are.

        An "internal" one would keep its name, and stand in for it in code that is compiled later.
        """
        for function in self._final_module.functions:
            if function.linkage.name == "linkonce_odr":
                function.linkage = "private"
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class _CalleeLibrary(_Library):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _Compiler(compiler.Compiler):
    def define_pipelines(self) -> Any:
        """Our functions have no closures to inline, and no array expressions to fuse."""
        (pipeline,) = super().define_pipelines()
        idle = untyped_passes.InlineClosureLikes, typed_passes.NopythonRewrites
        pipeline.passes = [each for each in pipeline.passes if each[0] not in idle]
        pipeline.finalize()
        return [pipeline]


class _EntryCompiler(_Compiler):
    def _compile_bytecode(self) -> Any:
        state: Any = self.state
        state.library = _EntryLibrary(state.targetctx.codegen(), state.func_id.func_name)
        state.library.enable_object_caching()
        # Numba's own count could give one symbol to two signatures that two processes have cached.
        state.func_id.unique_id = uuid.uuid4().int
        return super()._compile_bytecode()


class _CalleeCompiler(_Compiler):
    def _compile_bytecode(self) -> Any:
        state: Any = self.state
        state.library = _CalleeLibrary(state.targetctx.codegen(), state.func_id.func_name)
        state.flags.no_compile = True
        return super()._compile_bytecode()
