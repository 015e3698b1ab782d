"""Where the rows of a problem lie. A design takes a random generator, and gives columns by name."""

import numpy as np


def even(count, span):
    return lambda _: {"x": np.linspace(0, span, count)}


def dilutions(levels, replicates, span):
    """A threefold series down from `span`."""
    return lambda _: {"x": np.repeat(span / 3.0 ** np.arange(levels), replicates)}


def random_times(count, span):
    return lambda random: {"x": np.sort(random.uniform(0, span, count))}


def days(count, span):
    """Whole numbers with long gaps, so that a wave has exact aliases."""
    return lambda random: {"x": np.sort(random.choice(span, count, replace=False)) * 1.0}


def nights(count, span):
    """Within two hours of midnight, so that a wave has aliases that fit nearly as well."""
    return lambda random: {"x": days(count, span)(random)["x"] + random.uniform(-2, 2, count) / 24}


def image(side):
    v, u = np.divmod(np.arange(side**2.0), side)
    return lambda _: {"u": u, "v": v}


def scattered(count, span):
    return lambda random: dict(zip("uv", random.uniform(0, span, (2, count)), strict=True))


def beside(design):
    """With a measured column `u`, which has nothing to do with x."""

    def columns(random):
        x = design(random)["x"]
        return {"x": x, "u": random.uniform(0, x.max(), len(x))}

    return columns
