"""Choose a quarter of a simulated conference's papers, and find the reviews still worth asking for."""

import gradefix

reviews, truth = gradefix.simulate.grades(objects=200, graders=50, seed=1)
fit = gradefix.correct(reviews, scale=(1, 10))
print(fit)

deserving = truth.nlargest(50).index
for column in ("raw_mean", "score"):
    found = fit.scores[column].nlargest(50).index.isin(deserving).sum()
    print(f"Choosing by {column} finds {found} of the best 50 papers.")

line = gradefix.top(fit, 50)
borderline = line[line["probability"].between(0.3, 0.7)]
print(borderline.round(2))
print(gradefix.explain(fit, borderline.index[0]))
print(gradefix.suggest(fit, 10, top=50))
