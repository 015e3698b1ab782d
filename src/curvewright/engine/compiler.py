"""From IR to machine code for this CPU, through the cache.

Each kernel is loaded by a JIT engine of its own, since only a whole engine can be unloaded.
"""

import ctypes
import hashlib
import os
import threading
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache as remember
from pathlib import Path
from typing import Any, Protocol

import llvmlite
import llvmlite.binding as llvm

from curvewright.engine import cache
from curvewright.engine.ir import NAME, Code, function_text
from curvewright.engine.object_file import undefined_symbols, with_constants_as_code

# Left to search, LLVM would take the legacy msvcrt.dll. ntdll has the stack probe, __chkstk.
_C_LIBRARIES = ("ucrtbase", "ntdll") if os.name == "nt" else (None,)


class Kernel(Protocol):
    """A native function of pointers. Its code stays loaded for as long as this object lives, so
    whoever passes on the `address` must keep it."""

    address: int

    def __call__(self, *pointers: bytes | int) -> None: ...


_lock = threading.RLock()
_loaded: weakref.WeakValueDictionary[str, Kernel] = weakref.WeakValueDictionary()
# Engines whose kernels have died. The garbage collector must not wait for the lock, so they are
# closed at the next load.
_unused: list[Any] = []

if hasattr(os, "register_at_fork"):  # a child must not inherit a compilation half done
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )


@dataclass(frozen=True)
class Target:
    cpu: str
    features: str
    lanes: int


@remember
def target() -> Target:
    """The host CPU, unless CURVEWRIGHT_CPU names a plainer one, such as "x86-64"."""
    cpu, features = os.environ.get("CURVEWRIGHT_CPU"), ""
    if not cpu:
        cpu, features = llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    # Narrower CPUs work on a vector of four in halves, which also hides latency.
    return Target(cpu, features, 8 if "+avx512f" in features else 4)


def _machine(triple: str, chosen: Target) -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    family = llvm.Target.from_triple(triple)
    # As the JIT linker needs: absolute addresses on x86, its own choice elsewhere.
    relocation = "static" if family.name.startswith("x86") else "default"
    return family.create_target_machine(
        chosen.cpu, chosen.features, opt=1, reloc=relocation, jit=True
    )


def _new_host_machine() -> Any:
    return _machine(llvm.get_process_triple(), target())


_host_machine = remember(_new_host_machine)


@remember
def _fingerprint() -> str:
    """Of whatever turns a recipe into code: the CPU, llvmlite, and our own sources."""
    home = Path(__file__).parents[1]
    sources = [
        path for part in ("engine", "formula", "solve") for path in (home / part).glob("*.py")
    ]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(sources))).hexdigest()
    return f"{digest} {llvmlite.__version__} {llvm.get_process_triple()} {target()}"


def compile_function(
    body: Callable[..., None], pointers: int, recipe: object = None, kind: type[Code] = Code
) -> Kernel:
    """`body(code, *pointers)` as machine code.

    A `recipe` is plain values that settle what the body writes, so that cached code is found
    without tracing it again."""

    def traced() -> str:
        return function_text(body, pointers, kind)

    identity = f"{_fingerprint()} {traced() if recipe is None else repr(recipe)}"
    key = hashlib.sha256(identity.encode()).hexdigest()[:32]
    with _lock:
        if (kernel := _loaded.get(key)) is None:
            if (content := cache.load(key)) is None:
                content = _object_code(traced(), _host_machine())
                cache.store(key, content)
            kernel = _loaded[key] = _load(content, pointers)
        return kernel


def _object_code(source: str, machine: Any) -> bytes:
    # A large frame must touch each page, or it could step over the stack's guard. On Windows LLVM
    # calls __chkstk for that, and would take this value for the name of another function.
    probe = "" if "windows" in machine.triple else '"probe-stack"="inline-asm"'
    text = f"{source}\nattributes #0 = {{ nounwind {probe} }}"
    # A context keeps every constant that it has seen, so each module has its own.
    with llvm.create_context() as context, llvm.parse_assembly(text, context) as module:
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
        # The kernels are written already vectorised and hoisted, so these two passes are enough.
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_simplify_cfg_pass()
        passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
        return with_constants_as_code(machine.emit_object(module))


def _load(content: bytes, pointers: int) -> Kernel:
    while _unused:
        _unused.pop().close()
    # Given a symbol that it cannot find, LLVM aborts, or leaves a call to address 0.
    for name in undefined_symbols(content):
        llvm.add_symbol(name, _c_function(name))
    with llvm.parse_assembly("") as empty:  # an engine begins with a module, and would compile it
        engine = llvm.create_mcjit_compiler(empty, _new_host_machine())
        engine.remove_module(empty)
    engine.add_object_file(llvm.ObjectFileRef.from_data(content))
    engine.finalize_object()
    address = engine.get_function_address(NAME)
    kernel: Any = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * pointers)(address)
    kernel.address = address
    weakref.finalize(kernel, _unused.append, engine)
    return kernel


@remember
def _c_function(name: str) -> int:
    for library in map(ctypes.CDLL, _C_LIBRARIES):
        if hasattr(library, name):
            return ctypes.cast(library[name], ctypes.c_void_p).value or 0
    raise RuntimeError(
        f"The model cannot be run, because this system's C library has no function {name}."
    )
