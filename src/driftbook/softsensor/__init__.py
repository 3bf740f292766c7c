"""The default learner, `DEAL(...)`: a soft sensor that says when it needs a lab sample.

Start at `learner`, which joins three parts. Every tuned number is in `tuning`.

What happened
    `record` keeps the facts: rows, requests, results and declared changes. `clock` checks each
    row's time, `goals` checks what the caller asked for, and `saved` writes it all to a file.
What y is
    `model` derives everything else from the record. `scales` and `habits` say what is usual.
    `words`, `inputs`, `readings` and `features` turn rows into numbers, and `selection` finds which
    matter and how late. `members` lists the Gaussian processes, and `kernel`, `prior`, `transforms`
    and `fitting` define and learn each one. `ensemble` averages them, with the `weights` that they
    earn, and `estimate` does so for one step. `extremes` and `anomalies` find outliers and jumps.
    `calibration` scores the estimates, and `explain` makes the tables that users see.
When to ask
    After every sample, `plan` picks a policy, which says what a sample is worth at each step.
    `policies` and `pace` spend a budget, and `target` keeps to a target. `limits` can veto a
    sample, or force one.

Words that these modules share
    input: one column of x. signal: one number that the model sees; a category has four.
    habits: what is usual for a signal, such as its spread and how long it holds still.
    reading: the signals at one time, checked, delayed and filtered.
    sample: a request or a result. working: the results that the model is made from, 400 at most.
    spread: a standard deviation over those results.
"""

from driftbook.softsensor.kernel import Drift
from driftbook.softsensor.members import MEMBERS, Member
from driftbook.softsensor.tuning import Tuning

__all__ = ["MEMBERS", "Drift", "Member", "Tuning"]
