"""Answering every validated row with a model that had not seen it."""

from typing import NamedTuple

import numpy as np

from nearkin.arrays import Ints
from nearkin.model.gaps.trials import TrialPlan, Trials, run_trials
from nearkin.model.predictor import Estimates, concatenate
from nearkin.parallel import Workers
from nearkin.training.candidates import Choice
from nearkin.training.preprocessor import FoldPreprocessor
from nearkin.training.progress import Progress, collect
from nearkin.training.rows import Rows
from nearkin.training.selection import Selection, suited


class HeldOut(NamedTuple):
    """The folds, one after another."""

    rows: Ints
    fold_of_row: Ints
    chosen: Estimates  # Under the saved model's settings, to calibrate it.
    trials: Trials
    # Under the settings that the other folds chose, to score the whole procedure.
    nested: Estimates
    nested_accidental: Estimates


def answer_held_out(
    rows: Rows, selection: Selection, plan: TrialPlan, workers: Workers, progress: Progress
) -> HeldOut:
    folds = selection.folds
    tasks = [
        (held, selection.preprocessors[at], selection.choice, selection.choice_without(at), plan)
        for at, held in enumerate(folds)
    ]
    answers = suited(workers, rows, selection.grid).map(_answer_fold, rows, tasks)
    results = collect(answers, len(tasks), "Calibrating", progress)
    chosen, trials, nested, nested_accidental = zip(*results, strict=True)
    return HeldOut(
        rows=np.concatenate(folds),
        fold_of_row=np.arange(len(folds)).repeat(list(map(len, folds))),
        chosen=concatenate(chosen),
        trials=concatenate(trials),
        nested=concatenate(nested),
        nested_accidental=concatenate(nested_accidental),
    )


def _answer_fold(
    rows: Rows,
    held: Ints,
    preprocessor: FoldPreprocessor,
    choice: Choice,
    nested_choice: Choice,
    plan: TrialPlan,
) -> tuple[Estimates, Trials, Estimates, Estimates]:
    values = rows.values[held]
    predictor = preprocessor.predictor(rows, held, choice)
    chosen = nested = predictor.estimate(values)
    trials = run_trials(predictor, rows.values, rows.outcomes, held, plan)
    if nested_choice != choice:
        del predictor  # Before the next index is built.
        predictor = preprocessor.predictor(rows, held, nested_choice)
        nested = predictor.estimate(values)
    return chosen, trials, nested, predictor.as_accidental(values, nested)
