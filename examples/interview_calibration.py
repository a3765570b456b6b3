"""Find the harsh and the lenient among simulated interviewers who give verdicts in words."""

from pathlib import Path

import gradefix

verdicts = gradefix.read_grades(
    Path(__file__).parent / "data" / "interviews.csv", levels=["Strong no", "No", "Yes", "Strong yes"]
)
print(verdicts.attrs["account"])
fit = gradefix.correct(verdicts)

interviewers = gradefix.grader_errors(fit)[["harshness", "harshness_se", "noise"]]
interviewers["clearly_off"] = interviewers["harshness"].abs() > 2 * interviewers["harshness_se"]
print(interviewers.sort_values("harshness").round(2))

decisions = gradefix.top(fit, pass_mark=2.75)
print("Candidates whom the correction moves across the bar:")
print(decisions[decisions["moved"]].round(2))
