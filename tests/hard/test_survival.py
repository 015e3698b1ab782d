"""Kills, full disks, closed folders and neighbours. These pass as root and as an ordinary user."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import curvewright as cw
from curvewright.engine import cache
from curvewright.files import write_atomically
from tests.hard.saved_fits import FOLDER

FIT = """
import os, signal, sys
import curvewright as cw
{}
fit = cw.fit("a*exp(-b*x)", [0, 1, 2, 3], [8, 4, 2, 1], start=[7, 0.6])
print(fit(4))
"""
# The system kills a process that writes past this size, in the middle of its write.
KILLED_WRITING = """
import resource
sys.dont_write_bytecode = True
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
"""
DISK_FULL = KILLED_WRITING.replace("SIG_DFL", "SIG_IGN")
SAVE = "fit = cw.load({!r})\n{}\nfit.save('fit.json')"
# Permissions do not bind root, so for root the refusal is staged.
READ_ONLY = """
def refuse(event, args):
    writes = event == "os.mkdir" or event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR)
    if writes and str(args[0]).startswith(os.environ["HOME"]):
        raise PermissionError(13, "Permission denied")
if os.getuid() == 0:
    sys.addaudithook(refuse)
"""


@pytest.fixture(autouse=True)
def kernels(tmp_path, monkeypatch):
    monkeypatch.setenv("CURVEWRIGHT_CACHE", str(tmp_path / "kernels"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "kernels"


def begin(preamble=""):
    command, pipe = [sys.executable, "-W", "error", "-c", FIT.format(preamble)], subprocess.PIPE
    return subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True)


def assert_fits(process):
    printed, complaints = process.communicate()
    assert (process.returncode, complaints) == (0, "")
    assert float(printed) == pytest.approx(0.5)


@pytest.mark.parametrize("mishap", [KILLED_WRITING, DISK_FULL], ids=["kill", "full disk"])
@pytest.mark.posix
def test_a_save_cut_short_leaves_the_earlier_file(mishap, tmp_path):
    Path("fit.json").write_text("earlier")
    process = begin(SAVE.format(str(FOLDER / "formula.json"), "fit.to_dict()" + mishap))
    _, complaints = process.communicate()
    assert Path("fit.json").read_text() == "earlier"
    if mishap == KILLED_WRITING:
        assert process.returncode == -signal.SIGXFSZ and list(tmp_path.glob(".*.partial"))
    else:
        assert "InputError: The fit cannot be saved" in complaints
        assert not list(tmp_path.glob(".*.partial"))


@pytest.mark.posix
def test_a_kill_during_a_cache_write_spoils_nothing(kernels):
    process = begin(KILLED_WRITING)
    process.communicate()
    assert process.returncode == -signal.SIGXFSZ
    assert [path.suffix for path in kernels.iterdir()] == [".partial"]
    assert_fits(begin())


def test_what_a_kill_left_is_tidied_in_time(kernels, monkeypatch):
    cache.store("one", b"code")
    (kernels / ".left.partial").touch()
    os.utime(kernels / ".left.partial", (0, 0))
    monkeypatch.setattr(cache, "MAX_ENTRIES", 2)
    cache.store("00", b"code")
    assert sorted(path.name for path in kernels.iterdir()) == ["00.kernel", "one.kernel"]


@pytest.mark.posix
def test_a_full_disk_stops_no_fit(kernels):
    assert_fits(begin(DISK_FULL))
    assert not list(kernels.iterdir())


@pytest.mark.posix
def test_a_read_only_home_stops_no_fit(tmp_path, monkeypatch):
    (home := tmp_path / "home").mkdir(mode=0o500)
    monkeypatch.setenv("HOME", str(home))
    for name in ("CURVEWRIGHT_CACHE", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    assert_fits(begin(READ_ONLY))
    assert not list(home.iterdir())


def test_processes_share_a_cache_and_mend_a_damaged_one(kernels):
    for process in [begin(), begin()]:
        assert_fits(process)
    whole = {path: path.read_bytes() for path in kernels.iterdir()}
    assert whole and all(path.suffix == ".kernel" for path in whole)
    for number, (path, content) in enumerate(whole.items()):
        path.write_bytes(content[:200] + bytes(len(content) - 200) * (number % 2))
    for process in [begin(), begin()]:
        assert_fits(process)
    assert all(cache.load(path.stem) for path in whole)


@pytest.mark.parametrize(("mode", "trusted"), [(0o755, True), (0o1777, True), (0o777, False)])
@pytest.mark.posix
def test_a_folder_that_others_could_swap_is_not_trusted(mode, trusted, tmp_path, monkeypatch):
    monkeypatch.setenv("CURVEWRIGHT_CACHE", "common/mine/kernels")
    cache.store("key", b"code")
    Path("common").chmod(mode)
    assert (cache.load("key") == b"code") == trusted
    Path("link").symlink_to("common/mine")
    monkeypatch.setenv("CURVEWRIGHT_CACHE", "link/kernels")
    assert (cache.load("key") == b"code") == trusted


@pytest.mark.parametrize("theirs", ["link", "real", "real/kernels", "real/kernels/key.kernel"])
@pytest.mark.posix
def test_nothing_of_another_user_is_trusted(theirs, monkeypatch):
    Path("real").mkdir(mode=0o700)
    Path("link").symlink_to("real")
    monkeypatch.setenv("CURVEWRIGHT_CACHE", "link/kernels")
    cache.store("key", b"code")
    assert cache.load("key") == b"code"
    inode, lstat = os.lstat(theirs).st_ino, Path.lstat

    def owned_by_another(path):  # only root could really give a file away
        status = lstat(path)
        other = os.stat_result((*status[:4], os.getuid() + 4321, *status[5:]))
        return other if status.st_ino == inode else status

    monkeypatch.setattr(Path, "lstat", owned_by_another)
    assert cache.load("key") is None


@pytest.mark.posix
def test_an_entry_that_is_a_link_is_neither_read_nor_written_through(kernels):
    cache.store("key", b"planted")
    download = (kernels / "key.kernel").rename(kernels.parent / "download")
    (kernels / "key.kernel").symlink_to(download)
    assert cache.load("key") is None
    cache.store("key", b"code")
    assert cache.load("key") == b"code" and download.read_bytes().endswith(b"planted")


@pytest.mark.posix
def test_a_pipe_is_written_to_and_not_replaced():
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)) as reader:
        cw.load(FOLDER / "formula.bare.json").save("pipe")
        assert json.load(reader)["version"] == 1 and Path("pipe").is_fifo()


@pytest.mark.posix
def test_a_write_protected_file_is_kept_from_whoever_it_binds():
    (path := Path("fit.json")).write_text("earlier")
    path.chmod(0o444)
    if os.getuid() == 0:
        write_atomically(path, b"later")
    else:
        with pytest.raises(PermissionError):
            write_atomically(path, b"later")
    assert path.read_text() == ("earlier" if os.getuid() else "later")
    assert path.stat().st_mode & 0o777 == 0o444
