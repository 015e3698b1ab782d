"""Progress, interrupts, threads and forks."""

import io
import multiprocessing
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import curvewright as cw
from curvewright.batch import chunk, progress
from curvewright.engine import shared_pass

X, MODEL, START = np.linspace(0, 10, 64), "a*exp(-x/t)", {"a": 1, "t": 1}
Y = np.exp(-X / 2) + 0.01 * np.random.default_rng(0).standard_normal((5000, 64))
LONG_X = np.linspace(0, 10, 200_003)
LONG_Y = np.exp(-LONG_X / 2) + 0.01 * np.random.default_rng(0).standard_normal(200_003)


def both(_=None):
    many = cw.fit_many(MODEL, X, Y, start=START).params["t"].tolist()
    return many, cw.fit(MODEL, LONG_X, LONG_Y).params


@pytest.mark.parametrize(
    ("terminal", "wanted", "shown"),
    [(True, None, True), (False, None, False), (True, False, False), (False, True, True)],
)
def test_the_bar_is_for_people(monkeypatch, capsys, terminal, wanted, shown):
    stream = type("Stream", (io.StringIO,), {"isatty": lambda _: terminal})()
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(progress, "_PATIENCE", 0)
    cw.fit_many(MODEL, X, Y, start=START, progress=wanted)
    assert ("/5000" in stream.getvalue()) == shown
    assert not capsys.readouterr().out


@pytest.mark.parametrize("long", [False, True])
def test_ctrl_c_stops_the_work(monkeypatch, long):
    home, name = (shared_pass, "run_all") if long else (chunk, "Stack")
    calls, original, heard = [], getattr(home, name), threading.Event()

    def handler(*_):
        heard.set()
        raise KeyboardInterrupt

    def interrupting(*args):
        calls.append(1)
        if len(calls) == 2:
            signal.raise_signal(signal.SIGINT)
            heard.wait()
        return original(*args)

    monkeypatch.setattr(home, name, interrupting)
    previous = signal.signal(signal.SIGINT, handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            if long:
                cw.fit(MODEL, LONG_X, LONG_Y, start={"a": 50, "t": 0.01})
            cw.fit_many(MODEL, X, np.broadcast_to(Y[0], (500_000, 64)), start=START)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert len(calls) < 12


def test_threads_give_the_same_bits():
    expected = both()
    with ThreadPoolExecutor(4) as pool:
        assert all(result == expected for result in pool.map(both, range(8)))


@pytest.mark.posix
@pytest.mark.filterwarnings("ignore:.*fork.*")
def test_a_fork_gives_the_same_bits():
    expected, context = both(), multiprocessing.get_context("fork")
    child = context.Process(target=lambda: sys.exit(both() != expected))
    child.start()
    child.join(60)
    assert child.exitcode == 0
