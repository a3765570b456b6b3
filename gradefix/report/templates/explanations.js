const dialog = document.getElementById("explanation");
let unpacked;

/** An object's explanation as lines of [amount, reason, style], from the figures that ledger.py wrote. */
function explain(ledger, place) {
  const points = (value) => value.toFixed(ledger.digits);
  const signed = (value) => (value < 0 ? "" : "+") + points(value);
  const [first, end] = ledger.starts.slice(place, place + 2);
  const grades = end - first;

  const lines = [[points(ledger.rawMean[place]), `The plain mean of ${counted(grades, "grade")}`, "total"]];
  for (let position = first; position < end; position++) {
    const review = reviewAt(ledger, position);
    const who = review.grader ?? `Reviewer ${position - first + 1}`;
    const manner = review.gain > 0 ? "harsh" : "generous";
    const fate = review.gain ? `counts as ${points(review.countsAs)}, as such a grade from them is ${manner}` : "stands";
    lines.push([signed(review.correction), `${who} gave ${review.gave}, which ${fate}${basis(review.fewShared)}`, "step"]);
    if (grades > 1) {
      const equal = Math.round(100 / grades);
      const weighed = `and this grade is ${review.share}% of the average, where an equal share is ${equal}%`;
      lines.push([signed(review.weighting), weighed, "aside"]);
    }
  }
  const other = ledger.other[place];
  if (other) lines.push([signed(other[0]), other[1], "step"]);
  return [...lines, [points(ledger.score[place]), "The score", "total"]];
}

/** One review's figures, from the columns that `_coded` in ledger.py describes. */
function reviewAt(ledger, position) {
  const digit = (place) => place.charCodeAt(position) - "0".charCodeAt(0);
  const value = ({ values, places }) => values[places.reduce((code, place) => 64 * code + digit(place), 0)];
  return Object.fromEntries(Object.entries(ledger.reviews).map(([name, column]) => [name, value(column)]));
}

/** A warning where a correction rests on very few objects. A negative number means that there are enough. */
function basis(shared) {
  if (shared < 0) return "";
  if (shared === 0) return " (they shared no work with another reviewer)";
  return ` (this rests on ${counted(shared, "shared piece")} of work alone)`;
}

function counted(number, noun) {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}

document.addEventListener("click", async ({ target }) => {
  if (!target.matches("[data-place]")) return;
  unpacked ??= unpack(document.getElementById("ledger")).then(JSON.parse);
  const lines = explain(await unpacked, Number(target.dataset.place));
  dialog.querySelector("h2").textContent = `Why ${target.textContent} scores ${lines.at(-1)[0]}`;
  const body = dialog.querySelector("tbody");
  body.replaceChildren();
  for (const [amount, reason, style] of lines) {
    const row = body.insertRow();
    row.className = style;
    row.insertCell().textContent = amount;
    row.insertCell().textContent = reason;
  }
  dialog.showModal();
});
