"""Object code is reused only when it is whole and private."""

import os

import pytest

from curvewright.engine import cache, compiler


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("CURVEWRIGHT_CACHE", str(tmp_path / "kernels"))
    return tmp_path / "kernels"


@pytest.fixture
def compiles(folder, monkeypatch):
    """Loads one function as a new process would, and tells whether it had to be compiled."""
    built, build = [], compiler._object_code
    monkeypatch.setattr(compiler, "_object_code", lambda *args: built.append(1) or build(*args))

    def load():
        built.clear()
        monkeypatch.setattr(compiler, "_loaded", {})
        assert compiler.compile_function(lambda code, out: out.set(42.0), 1).address
        return bool(built)

    return load


def test_an_entry_is_reused(compiles):
    assert [compiles(), compiles()] == [True, False]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda entry: entry.write_bytes(b""),
        lambda entry: entry.write_bytes(entry.read_bytes()[:-1] + b"?"),
        pytest.param(lambda entry: entry.chmod(0o666), marks=pytest.mark.posix),
    ],
    ids=["empty", "damaged", "writable by others"],
)
def test_a_spoiled_entry_is_rebuilt_once(compiles, folder, spoil):
    compiles()
    spoil(*folder.iterdir())
    assert [compiles(), compiles()] == [True, False]


@pytest.mark.posix
def test_a_folder_that_others_can_write_is_not_trusted(compiles, folder):
    compiles()
    folder.chmod(0o777)
    assert [compiles(), compiles()] == [True, True]


def test_a_folder_that_cannot_be_made_is_no_error(compiles, folder):
    folder.write_text("a file is in the way")
    assert [compiles(), compiles()] == [True, True]


def test_an_entry_under_another_key_is_not_taken(folder):
    cache.store("one", b"code")
    (folder / "one.kernel").rename(folder / "two.kernel")
    assert cache.load("two") is None


def test_the_oldest_entries_go(folder, monkeypatch):
    monkeypatch.setattr(cache, "MAX_ENTRIES", 2)
    for age, key in enumerate(["old", "newer"]):
        cache.store(key, b"code")
        os.utime(folder / f"{key}.kernel", (age, age))
    cache.store("00", b"code")
    assert sorted(entry.stem for entry in folder.iterdir()) == ["00", "newer"]
