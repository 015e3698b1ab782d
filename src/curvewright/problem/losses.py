"""The criteria that can be asked for, and the options that each goes with."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any

import numpy as np

from curvewright.errors import InputError, listing, suggestion
from curvewright.problem.model import Model
from curvewright.problem.problem import Weighting
from curvewright.tables.clock import Clock

# Each with what it minimises.
OBJECTIVES = {
    "squares": "sum of squares",
    "absolute": "sum of |errors|",
    "minimax": "largest |error|",
    "huber": "Huber loss",
    "bisquare": "bisquare loss",
    "poisson": "deviance",
}
ROBUST = ("huber", "bisquare")
_ALSO_CALLED = {
    "absolute": ("l1", "lad", "median"),
    "minimax": ("chebyshev", "linf", "max"),
    "bisquare": ("tukey", "biweight", "robust", "cauchy"),
    "squares": ("l2", "linear", "least squares"),
    "huber": ("soft_l1",),
}


def checked_loss(given: Any, model: Model, weighting: Weighting, has_x_sigma: bool) -> str:
    loss = "squares" if given is None else str(given).strip().lower()
    if loss not in OBJECTIVES:
        near = [f" Did you mean {name}?" for name, others in _ALSO_CALLED.items() if loss in others]
        raise InputError(
            f"There is no loss {given!r}. The losses are {listing(OBJECTIVES)}."
            + ("".join(near) or suggestion(loss, OBJECTIVES))
        )
    if has_x_sigma and loss != "squares":
        raise InputError(f"sigma_x goes only with least squares, not with the loss {loss}.")
    if has_x_sigma and model.original is not None:
        raise InputError("sigma_x does not go with the straight-line form. Leave out the method.")
    if has_x_sigma:
        model.require_formula("sigma_x")
    if loss == "poisson":
        if weighting.known or weighting.follows_fit:
            raise InputError(
                "Under the Poisson loss the curve itself sets the noise, so leave out "
                f"{'sigma' if weighting.known else 'the weights'}. For rates, give each row's "
                "exposure as its weight."
            )
        if model.response.args:
            raise InputError(
                "The Poisson loss needs the counts themselves on the left side, with no "
                "transform. For a logarithmic link, write y = exp(...)."
            )
    return loss


def x_sigmas(given: Any, model: Model, has_y_noise: bool) -> Mapping[str, Any]:
    """What was given as sigma_x, by predictor."""
    if not has_y_noise:
        raise InputError(
            "sigma_x must be set against the errors in y. Give sigma too; or weights, if only "
            "the ratio of the two is known."
        )
    for each in given.values() if isinstance(given, Mapping) else [given]:
        if isinstance(each, timedelta | np.timedelta64):
            raise InputError(
                "Give sigma_x as a duration for each row, or as a number in the unit that the "
                "fit's note on dates states."
            )
    if not isinstance(given, Mapping):
        if len(model.predictors) != 1:
            raise InputError(
                "Give sigma_x as a dict by predictor. This model's predictors are "
                f"{listing(model.predictors) or 'none'}."
            )
        return {model.predictors[0]: given}
    own = {model.columns[name]: name for name in model.predictors} | {
        n: n for n in model.predictors
    }
    for name in given:
        if name not in own:
            raise InputError(
                f"{name} in sigma_x is no predictor. "
                f"The predictors are {listing(model.predictors)}."
            )
    return {own[name]: values for name, values in given.items()}


def in_units_of(predictor: Clock | None, sigma: np.ndarray, own: Clock | None) -> np.ndarray:
    """A sigma_x of durations has become numbers by a clock of its own."""
    if own is None:
        return sigma
    if predictor is None or own.origin is not None:
        raise InputError("sigma_x must be numbers; or durations, if the predictor holds times.")
    return Clock(predictor.unit, None).numbers(own.moments(sigma))
