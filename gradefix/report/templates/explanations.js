const dialog = document.getElementById("explanation");
let unpacked;

/** An object's explanation as lines of [amount, reason, style], from the figures that ledger.py wrote. */
function explain(ledger, place) {
  const points = (value) => value.toFixed(ledger.digits);
  const signed = (value) => (value < 0 ? "" : "+") + points(value);
  const [first, end] = ledger.starts.slice(place, place + 2);
  const grades = end - first;

  const lines = [[points(ledger.rawMean[place]), `The plain mean of ${counted(grades, "grade")}`, "total"]];
  for (let review = first; review < end; review++) {
    const who = ledger.names?.[ledger.grader[review]] ?? `Reviewer ${review - first + 1}`;
    const gain = ledger.direction[review] * ledger.better;
    const fate = gain
      ? `counts as ${points(ledger.countsAs[review])}, as such a grade from them is ${gain > 0 ? "harsh" : "generous"}`
      : "stands";
    const said = `${who} gave ${ledger.gave[review]}, which ${fate}${basis(ledger.fewShared[review])}`;
    lines.push([signed(ledger.correction[review]), said, "step"]);
    if (grades > 1) {
      const equal = Math.round(100 / grades);
      const weighed = `and this grade is ${ledger.share[review]}% of the average, where an equal share is ${equal}%`;
      lines.push([signed(ledger.weighting[review]), weighed, "aside"]);
    }
  }
  const other = ledger.other[place];
  if (other) lines.push([signed(other[0]), other[1], "step"]);
  return [...lines, [points(ledger.score[place]), "The score", "total"]];
}

/** A warning where a correction rests on very few objects. A negative number means that there are enough. */
function basis(shared) {
  if (shared < 0) return "";
  if (shared === 0) return " (they shared no work with another grader)";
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
