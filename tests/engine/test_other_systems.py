"""Every kind of kernel is compiled for the systems that users have, and LIEF reads the objects."""

import ctypes
from dataclasses import replace
from functools import cache
from types import SimpleNamespace

import lief
import llvmlite.binding as llvm
import pytest

from curvewright.engine import compiler, lockstep, stack
from curvewright.engine.compiler import Target
from curvewright.engine.ir import REAL, Code, function_text
from curvewright.engine.kernels import Kernels
from curvewright.engine.object_file import undefined_symbols
from curvewright.engine.program import program_for
from curvewright.formula.parser import parse_expression
from curvewright.solve.levenberg import Descent
from tests.engine.test_kernels import CALLS

lief.disable_leak_warning()

SYSTEMS = {
    "Windows, SSE2": ("x86_64-pc-windows-msvc", Target("x86-64", "", 4)),
    "Windows, AVX2": ("x86_64-pc-windows-msvc", Target("haswell", "", 4)),
    "Windows, AVX-512": ("x86_64-pc-windows-msvc", Target("skylake-avx512", "", 8)),
    "Apple silicon": ("arm64-apple-darwin23.0.0", Target("apple-m1", "", 4)),
    "Linux on Arm": ("aarch64-unknown-linux-gnu", Target("neoverse-n1", "", 4)),
}
# All are in C99, and so in each system's C library.
ALWAYS = {"malloc", "free", "pow", "sin", "cos", "round", "tgamma", "lgamma", "atan2", "cbrt"}
C99 = ALWAYS | {"asin", "acos", "asinh", "acosh", "atanh", "floor", "ceil", "fma"}
C99 |= {"memcpy", "memmove", "memset"}
PASSES = [name for name, f in vars(Kernels).items() if callable(f) and name[0] != "_"]
PASSES.remove("recipe")


def kernels_of(terms, lanes):
    node = parse_expression(" + ".join(f"a{k}*{t}" for k, t in enumerate(terms))).expression
    names = (*(f"a{k}" for k in range(len(terms))), "b")
    return replace(program_for(node, names, len(terms), ()).kernels, lanes=lanes)


@cache
def sources(lanes):
    texts = [function_text(kernels_of(CALLS.values(), lanes).rows, 4)]
    # With 30 parameters the sums fill pages of the stack, and with 50 they go to the heap.
    for size in (30, 50):
        texts.append(function_text(kernels_of([f"x^{k}" for k in range(size)], lanes).sums, 4))
    plain = kernels_of(["x^b", "sin(b*x)"], lanes)
    bulk = replace(plain, stacked=True, bulk=True)
    texts += [function_text(getattr(bulk if "stacked" in n else plain, n), 4) for n in PASSES]
    texts.append(function_text(replace(bulk, poisson=True).sums, 4))
    fixed = {"size": 4, "linear_count": 2, "bounded": False}
    with pytest.MonkeyPatch.context() as patch:
        for module in (lockstep, stack):
            patch.setattr(module, "target", lambda: Target("", "", lanes))
        texts.append(function_text(stack._interleave, 1))
        for kind, known in ((Code, {}), (lockstep.Lockstep, {}), (lockstep.Lockstep, fixed)):
            texts.append(
                function_text(lambda *a, known=known: Descent(*a, **known).trace(), 2, kind)
            )
    return texts


@pytest.mark.parametrize("system", SYSTEMS)
def test_kernels_need_only_what_the_system_has(system, monkeypatch, tmp_path):
    triple, target = SYSTEMS[system]
    on_windows, on_mac = "windows" in triple, "apple" in triple
    # llvmlite chooses the format of objects by the system that it runs on.
    monkeypatch.setattr(llvm.targets, "os", SimpleNamespace(name="nt" if on_windows else "posix"))
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    machine, needed = compiler._machine(triple, target), set()
    for source in sources(target.lanes):
        content = compiler._object_code(source, machine)
        (tmp_path / "kernel.o").write_bytes(content)
        parsed = lief.parse(tmp_path / "kernel.o")
        assert isinstance(parsed, lief.MachO.Binary if on_mac else lief.ELF.Binary)
        if on_mac:
            names = [s.name[1:] for s in parsed.symbols if s.type == s.TYPE.UNDEFINED]
        else:
            names = [s.name for s in parsed.symbols if s.name and not s.shndx]
        assert sorted(undefined_symbols(content)) == sorted(names)
        if on_windows:  # a library may lie further off than 32 bits reach
            assert {r.type for r in parsed.relocations} <= {lief.ELF.Relocation.TYPE.X86_64_64}
        needed.update(names)
    assert needed >= ALWAYS
    assert needed - C99 == ({"__chkstk"} if on_windows else set())


def test_a_symbol_that_the_system_lacks_is_an_error():
    def calling(name):
        return lambda code, out: out.set(code.call(name, REAL, out.value))

    for _ in range(2):  # compiled, and then from the cache
        with pytest.raises(RuntimeError, match="C library has no function cube_root"):
            compiler.compile_function(calling("cube_root"), 1)
    value = (ctypes.c_double * 1)(27.0)
    compiler.compile_function(calling("cbrt"), 1)(value)
    assert value[0] == pytest.approx(3)
