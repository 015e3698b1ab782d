"""The little that must be known of an object file's layout, which llvmlite does not expose.

The JIT writes 64-bit little-endian Mach-O on macOS, and ELF elsewhere, even on Windows.
"""

import struct
from collections.abc import Iterator

_ELF = b"\x7fELF"
_ELF_SECTIONS = struct.Struct("<40xQ12xH")  # e_shoff, e_shnum
_ELF_SECTION = struct.Struct("<4xIQ8xQQI20x")  # sh_type, sh_flags, sh_offset, sh_size, sh_link
_ELF_SYMBOL = struct.Struct("<I2xH16x")  # st_name, st_shndx
_SHT_SYMTAB, _SHN_UNDEF = 2, 0
_SHF_WRITE, _SHF_ALLOC, _SHF_EXECINSTR = 1, 2, 4
_SH_FLAGS = 8  # the field's offset

_MACH_HEADER = struct.Struct("<16xI12x")  # ncmds
_MACH_COMMAND = struct.Struct("<II")  # cmd, cmdsize
_MACH_SYMTAB = struct.Struct("<8xIII")  # symoff, nsyms, stroff
_MACH_SYMBOL = struct.Struct("<IB11x")  # n_strx, n_type
_LC_SYMTAB, _N_UNDF_EXT = 2, 1


def undefined_symbols(content: bytes) -> list[str]:
    """By their names in C. They include what the code generator calls of its own accord."""
    starts = _elf_names(content) if content.startswith(_ELF) else _mach_names(content)
    return [content[start : content.index(0, start)].decode() for start in starts]


def with_constants_as_code(content: bytes) -> bytes:
    """The loader then puts both in one memory map, which Linux merges with those of other kernels.
    It allows a process only 65,530."""
    changed = bytearray(content)
    for place in _elf_sections(content) if content.startswith(_ELF) else ():
        flags = _ELF_SECTION.unpack_from(content, place)[1]
        if flags & (_SHF_ALLOC | _SHF_WRITE) == _SHF_ALLOC:
            changed[place + _SH_FLAGS] |= _SHF_EXECINSTR
    return bytes(changed)


def _elf_sections(content: bytes) -> range:
    """Where each section's header lies."""
    first, count = _ELF_SECTIONS.unpack_from(content)
    return range(first, first + count * _ELF_SECTION.size, _ELF_SECTION.size)


def _elf_names(content: bytes) -> Iterator[int]:
    sections = [_ELF_SECTION.unpack_from(content, place) for place in _elf_sections(content)]
    for kind, _, start, size, link in sections:
        if kind == _SHT_SYMTAB:
            for name, section in _ELF_SYMBOL.iter_unpack(content[start : start + size]):
                if name and section == _SHN_UNDEF:
                    yield sections[link][2] + name


def _mach_names(content: bytes) -> Iterator[int]:
    place = _MACH_HEADER.size
    for _ in range(*_MACH_HEADER.unpack_from(content)):
        command, size = _MACH_COMMAND.unpack_from(content, place)
        if command == _LC_SYMTAB:
            start, count, names = _MACH_SYMTAB.unpack_from(content, place)
            table = content[start : start + count * _MACH_SYMBOL.size]
            for name, kind in _MACH_SYMBOL.iter_unpack(table):
                if kind == _N_UNDF_EXT:
                    yield names + name + len("_")
        place += size
