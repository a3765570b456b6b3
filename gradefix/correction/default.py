"""The recipe behind ``correct``: the graders' habits become the weights and penalties of Li's program."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..errors import InputError
from . import intake
from .anchoring import calibrate
from .connectivity import random_levels
from .constraints import Anchors, Constraint, Level, MinSlope, SlopeSum, Trusted
from .fit import Fit
from .formulation import Function
from .habits import Habits, learn
from .losses import Loss, PNorm
from .maps import Affine, Maps
from .model import Model
from .network import Disconnected, Network
from .penalties import ShrinkOffsets, ShrinkSlopes
from .space import Space
from .terms import Learned, Numbers, Term

FIRMNESS = 10.0  # how much more the learned maps weigh than the grades, which they already account for


def correct(
    df: pd.DataFrame,
    *,
    grader: Hashable = "grader",
    object: Hashable = "object",
    score: Hashable = "score",
    scale: Sequence[float] | None = None,
    disconnected: Disconnected = "error",
    weight: Hashable | None = None,
    anchors: Numbers | None = None,
    lower_is_better: bool = False,
    loss: Loss = PNorm(2),
    maps: Maps = Affine(),
    constraints: Sequence[Constraint | Function] = (),
) -> Fit:
    """Correct each grader's harshness and spread, weigh graders by their reliability, and average.

    There is nothing to tune. Where graders do not differ, the scores are the plain means.

    Parameters
    ----------
    df
        One row a grade. Blank scores are skipped, exact repeats count once, differing ones are averaged.
    grader, object, score
        The names of those columns.
    scale
        The lowest and highest possible score. By default, the range of the grades and anchors.
    disconnected
        What to do if some graders share no chain of objects with the rest. "separate" corrects each group
        by itself and leaves its level alone. "random" assumes that objects were dealt at random.
    weight
        A column that says how much each grade counts, such as the grader's confidence.
    anchors
        Known scores by object. They keep those scores, and the whole scale moves to agree with them.
    lower_is_better
        Reverses ranks, harshness and every later decision.
    loss, maps, constraints
        Terms as in ``Model``. The constraints are added to the default's own.

    Raises
    ------
    InputError
        For a missing column, a score that is not a number, or a score without ids.
    DisconnectedError
        Naming the groups and the fewest reviews that would join them.

    Examples
    --------
    >>> import pandas as pd
    >>> df = pd.DataFrame({"grader": list("AAABBB"), "object": list("pqrpqs"), "score": [3, 5, 4, 5, 7, 5]})
    >>> correct(df).scores["rank"].to_dict()
    {'p': 3, 'q': 1, 'r': 2, 's': 4}
    """
    reading = intake.Reading(grader=grader, object=object, score=score, weight=weight, scale=scale)
    network = intake.network(df, **reading, disconnected=disconnected)
    asked = Model(maps=maps, loss=loss, constraints=constraints)
    if anchors is not None and len(anchors):
        asked = asked.extend(constraints=[Anchors(anchors)])
    known = pd.Series(
        [x for term in asked.constraints if isinstance(term, Anchors) for x in dict(term.scores).values()]
    )
    low, high = network.scale
    if len(known) and not known.between(low, high).all():
        if scale is not None:
            raise InputError(
                f"Some anchors lie outside the scale of {low:g} to {high:g}. Correct them or `scale=`."
            )
        network = replace(network, scale=(min(low, float(known.min())), max(high, float(known.max()))))
    return complete(asked, network).solve(network, lower_is_better=lower_is_better)


@dataclass(frozen=True)
class Target:
    """The correction that the habits call for, in standard units: ``slope * (grade - centre) + intercept``."""

    habits: Habits
    slope: np.ndarray
    weight: np.ndarray
    corrected: np.ndarray


def target(space: Space) -> Target:
    """Undo each grader's offset and gain, and weigh their grades by how much they say about quality.

    The prior on an object's quality is shared out among its graders, which tempers a noisy grader's slope.
    Slopes are then scaled so that scores are what the average grader would give.
    """
    network, j = space.network, space.network.grader
    level = network.group_mean(space.grades)[network.group]
    grades = space.grades - level[j]
    habits = learn(network, grades)
    variance = habits.noise + habits.offset_doubt
    weight = (habits.gain**2 + habits.gain_doubt) / variance + 1 / (
        habits.quality_spread * network.panel.mean()
    )
    slope = habits.gain / variance / weight
    load = network.workload * weight
    slope *= (np.bincount(network.group, load) / np.bincount(network.group, load * slope * habits.gain))[
        network.group
    ]
    slope = slope if space.slopes_each else np.ones(len(slope))
    corrected = slope[j] * (grades - habits.offset[j])
    corrected += (level - network.group_mean(corrected)[network.group])[j]
    return Target(habits, slope, weight / np.average(weight, weights=network.workload), corrected)


def complete(asked: Model, network: Network) -> Model:
    """Add the learned weights, penalties and constraints to a model that holds the user's own terms."""
    space = Space(network, asked.maps)
    aim = target(space)
    slope, shift = aim.slope, network.grader_mean(aim.corrected - space.grades)

    def learned(values: np.ndarray) -> Learned:
        return Learned(pd.Series(values, network.graders))

    own: list[Constraint] = []
    anchors = [term.known(space) for term in asked.constraints if isinstance(term, Anchors)]
    if anchors:
        stretch, moved = _anchored(space, aim, np.fmax.reduce(anchors))
        slope, shift = slope * stretch, shift + moved
    if anchors and not any(isinstance(term, Level | Trusted) for term in asked.constraints):
        own.append(Level(learned(shift * space.unit)))
    if space.slopes_each:
        own.append(MinSlope(0))
    if space.slopes_each and not any(isinstance(term, SlopeSum | Trusted) for term in asked.constraints):
        own.append(SlopeSum(mean=learned(slope), by="workload"))
    strength = learned(FIRMNESS * network.workload * np.maximum(aim.weight, 1))
    penalties = [
        ShrinkOffsets(strength, towards=learned(shift * space.unit)),
        ShrinkSlopes(strength, towards=learned(slope)),
    ]
    constraints = [*own, *asked.constraints]
    return replace(
        asked,
        penalties=[*penalties, *asked.penalties],
        constraints=constraints,
        weights=learned(aim.weight),
        clip=network.scale,
    )


def relearn(model: Model, network: Network) -> Model:
    """Choose again, from these grades alone, whatever ``correct`` chose for a model."""
    if not model.learned:
        return model
    penalties, constraints = (
        [term for term in terms if not (isinstance(term, Term) and term.learned)]
        for terms in (model.penalties, model.constraints)
    )
    return complete(replace(model, penalties=penalties, constraints=constraints), network)


def _anchored(space: Space, aim: Target, known: np.ndarray) -> tuple[float, np.ndarray]:
    """The stretch, and each grader's further shift, that bring the scores onto the anchors' scale."""
    network, j = space.network, space.network.grader
    dealt = random_levels(network, space.grades) * (network.disconnected == "random")
    corrected, weight = aim.corrected + dealt[network.group][j], aim.weight[j] * network.weight
    doubt = 1 / network.by_object(network.weight * (aim.habits.gain**2 / aim.habits.noise)[j])
    estimate, known = network.average(corrected, weight), space.standard(known, finite=True)
    stretch, shifts = calibrate(network, estimate, doubt, known, stretch=space.slopes_each > 0)
    return stretch, (stretch - 1) * network.grader_mean(corrected) + shifts[network.group]
