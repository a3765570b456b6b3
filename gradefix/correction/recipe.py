"""The recipe behind ``correct``: the graders' habits become the weights and penalties of Li's program."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..ids import locate
from .anchoring import calibrate
from .connectivity import random_levels
from .constraints import Anchors, Constraint, Level, MinSlope, SlopeSum, Trusted
from .model import Model
from .network import Network
from .penalties import ShrinkOffsets, ShrinkSlopes
from .space import Space
from .target import Target, target
from .terms import Learned, Term, along

FIRMNESS = 10.0  # how much more the learned maps weigh than the grades, which they already account for


def complete(asked: Model, network: Network) -> Model:
    """Add the learned weights, penalties and constraints to a model that holds the user's own terms."""
    space = Space(network, asked.maps)
    aim = target(space)
    stretch, moved = _rescaling(asked, space, aim)
    slope = stretch * aim.slope
    shift = network.grader_mean(stretch * aim.corrected - space.grades) + moved

    def learned(values: np.ndarray) -> Learned:
        return Learned(pd.Series(values, network.graders))

    def has(*kinds: type) -> bool:
        return any(isinstance(term, kinds) for term in asked.constraints)

    slopes, shifts = learned(slope), learned(shift * space.unit)
    strength = FIRMNESS * network.workload * np.maximum(aim.weight, 1)
    within = 1 - np.var(network.group_mean(space.grades)[network.group][network.grader])
    penalties = [
        ShrinkOffsets(learned(strength), towards=shifts),
        ShrinkSlopes(learned(strength * max(within, 1e-9)), towards=slopes),
    ]
    constraints: list[Constraint] = []
    if space.slopes_each and not has(SlopeSum, Trusted):
        constraints.append(SlopeSum(mean=slopes, by="workload"))
    if space.slopes_each and not has(MinSlope):
        constraints.append(MinSlope(0))
    if has(Anchors) and not has(Level, Trusted):
        constraints.append(Level(shifts))
    return replace(
        asked,
        penalties=[*penalties, *asked.penalties],
        constraints=[*constraints, *asked.constraints],
        weights=learned(aim.weight),
        clip=network.scale,
    )


def relearn(model: Model, network: Network) -> Model:
    """Choose again, from these grades alone, whatever ``correct`` chose for a model."""
    if not model.learned:
        return model
    penalties = [term for term in model.penalties if not (isinstance(term, Term) and term.learned)]
    constraints = [term for term in model.constraints if not (isinstance(term, Term) and term.learned)]
    return complete(replace(model, penalties=penalties, constraints=constraints), network)


def _rescaling(asked: Model, space: Space, aim: Target) -> tuple[float, np.ndarray | float]:
    """A stretch, and then a shift by grader, that put the target on the scale that the user's terms set."""
    network, j = space.network, space.network.grader
    for term in asked.constraints:
        if isinstance(term, Trusted) and term.graders:
            trusted = locate(network.graders, term.graders)
            return float(1 / np.average(aim.slope[trusted], weights=network.workload[trusted])), 0.0
        if isinstance(term, SlopeSum) and space.slopes_each:
            return along(term.mean, network.graders, 1.0).mean() / aim.slope.mean(), 0.0
    anchors = [term.known(space) for term in asked.constraints if isinstance(term, Anchors)]
    if not anchors:
        return 1.0, 0.0
    dealt = (random_levels(network, space.grades) * (network.disconnected == "random"))[network.group]
    estimate = network.average(aim.corrected + dealt[j], aim.weight[j] * network.weight)
    doubt = 1 / network.by_object(network.weight * (aim.habits.gain**2 / aim.habits.noise)[j])
    known = space.standard(np.fmax.reduce(anchors), finite=True)
    stretch, shifts = calibrate(network, estimate, doubt, known, stretch=space.slopes_each > 0)
    return stretch, shifts[network.group] + (stretch - 1) * dealt
