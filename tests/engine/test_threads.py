"""run_all keeps order, shares the work and waits for all of it; Ctrl-C ends any wait."""

import signal
import threading
import time

import numpy as np
import pytest

from curvewright.engine.threads import run_all, run_aside


@pytest.mark.parametrize("threads", [None, 1, 3, 100])
@pytest.mark.parametrize("count", [0, 1, 50])
def test_results_keep_their_order(threads, count):
    assert run_all(lambda k: k * k, range(count), threads) == [k * k for k in range(count)]


def test_nested_calls_finish():
    totals = run_all(lambda k: sum(run_all(abs, range(k), 40)), range(40), 40)
    assert totals == [k * (k - 1) // 2 for k in range(40)]


@pytest.mark.parametrize("failing", range(3))
def test_an_error_waits_for_the_work_in_progress(failing):
    together, finished = threading.Barrier(3, timeout=30), []

    def work(k):
        together.wait()
        if k == failing:
            raise KeyError(k)
        time.sleep(0.02 * k)
        finished.append(k)

    with pytest.raises(KeyError):
        run_all(work, range(3), 3)
    assert len(finished) == 2


@pytest.mark.parametrize("aside", [False, True])
def test_ctrl_c_ends_a_wait(aside):
    """Raised on another thread, the signal does not break into a wait: as on Windows always."""
    begun, heard, stops = threading.Event(), threading.Event(), []

    def work(_=None):
        if threading.current_thread() is threading.main_thread():
            assert begun.wait(30)
        else:
            begun.set()
            time.sleep(0.05)
            signal.raise_signal(signal.SIGINT)
            stops.append(heard.wait(30))

    with pytest.raises(KeyboardInterrupt):
        run_aside(work, stops.append) if aside else run_all(work, range(2), 2)
    assert [type(stop) for stop in stops] == [KeyboardInterrupt] * aside
    heard.set()


def test_work_set_aside_has_the_callers_context_and_gives_its_result():
    with np.errstate(divide="raise"):
        assert run_aside(np.geterr, print) == np.geterr()
        with pytest.raises(FloatingPointError):
            run_aside(lambda: 1 / np.zeros(1), print)
