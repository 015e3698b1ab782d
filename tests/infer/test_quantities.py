"""What a print spends on a named model's quantities. Work is counted here, and never timed."""

import numpy as np
import pytest

import curvewright as cw
from curvewright.infer import profiler, quantities
from tests.infer.samples import codes


def spectrum(peaks, rows):
    x, centres = np.linspace(0, 10 * peaks, rows), 5 + 10 * np.arange(peaks)
    y = sum(np.exp(-((x - centre) ** 2) / 4) for centre in centres)
    y += np.random.default_rng(0).normal(0, 0.03, rows)
    start = {f"center{k}": centre for k, centre in enumerate(centres, 1)}
    return cw.fit(" + ".join(["gaussian"] * peaks + ["line"]), x, y, start=start)


def test_many_peaks_print_with_few_refits_and_say_so(monkeypatch, tmp_path):
    fit, refitted, descend = spectrum(12, 3000), [], profiler.descend

    def counted(points, starts, *others):
        refitted.append(len(starts) * (points.count >= 3000))
        return descend(points, starts, *others)

    monkeypatch.setattr(profiler, "descend", counted)
    texts = str(fit), fit._repr_html_()
    fit.to_dict(), fit.save(tmp_path / "fit.json")
    assert sum(refitted) <= 2 * len(fit.params)
    for text in texts:
        assert text.count("approximate 95% interval") == 24 and text.count("derive gives") == 1
    quick, profiled = fit.derived["area7"], fit.derive("area7")
    assert codes(quick) == {"not_profiled"} and not profiled.notes
    assert list(quick) == pytest.approx(list(profiled), abs=0.02 * quick.stderr)


def test_two_peaks_print_their_profiles():
    fit = spectrum(2, 200)
    assert fit.derived == {name: fit.derive(name) for name in fit.derived}
    assert "approximate" not in str(fit)


@pytest.mark.parametrize("work", np.geomspace(3e6, 3e8, 9))
def test_a_print_does_not_depend_on_what_was_asked_before(work, monkeypatch):
    monkeypatch.setitem(quantities._WORK, "profile", work)
    fresh, used = spectrum(2, 200), spectrum(2, 200)
    profiled = {name: used.derive(name) for name in ("area1", "fwhm1", "area2", "fwhm2")}
    assert fresh.derived == used.derived
    for name, found in fresh.derived.items():
        assert found == profiled[name] or codes(found) == {"not_profiled"}


def test_an_interval_that_was_not_worked_out_is_not_shown(monkeypatch):
    for method in "profile", "covariance":
        monkeypatch.setitem(quantities._WORK, method, 0)
    fit = spectrum(2, 200)
    found = fit.derived["area1"]
    assert np.isnan([found.lower, found.upper]).all() and codes(found) == {"no_interval"}
    assert found.stderr == fit.derive("area1").stderr
    assert "95%" not in str(fit) and "no interval" in str(fit)
