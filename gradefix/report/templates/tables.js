const MOST_PRINTED = 2000;
const alphabet = new Intl.Collator("en", { numeric: true });

/** The first number in a cell. ">99%" is a little over 99, and "<1%" a little under 1. */
function firstNumber(text) {
  return parseFloat(text.replace(/^[^\d-]+/, "")) + ({ ">": 0.5, "<": -0.5 }[text[0]] ?? 0);
}

/** Every row of a table, with those that were packed to keep the file small. */
async function allRows(box) {
  const packed = box.querySelector("script");
  const rest = document.createElement("tbody");
  if (packed) rest.innerHTML = await unpack(packed); // escaped by the template, like the first rows
  return [...box.querySelector("tbody").children, ...rest.children];
}

function sorted(rows, heading, descending) {
  const [key, compare] = heading.matches(".words") ? [String, alphabet.compare] : [firstNumber, (a, b) => a - b];
  const order = rows
    .map((row) => ({ row, key: key(row.cells[heading.cellIndex].textContent) }))
    .sort((a, b) => compare(a.key, b.key) * (descending ? -1 : 1));
  return order.map(({ row }) => row);
}

/** Give a table its sorting, searching and paging. */
async function enliven(box) {
  const rows = await allRows(box);
  const headings = box.querySelectorAll("thead th");
  const search = box.querySelector("input");
  const more = box.querySelector(".action");
  let order = rows;
  let shown = Number(box.dataset.page);

  function show(most) {
    const wanted = search?.value.trim().toLowerCase();
    const matches = (row) => row.querySelector("th").textContent.toLowerCase().includes(wanted);
    const found = wanted ? order.filter(matches) : order;
    const visible = found.slice(0, most);
    const body = document.createElement("tbody");
    for (const row of visible) body.append(row);
    box.querySelector("tbody").replaceWith(body);
    more.hidden = visible.length === found.length;
    const [some, all] = [visible, found].map((list) => list.length.toLocaleString("en"));
    const status = `Showing ${some} of ${all}${wanted ? " that match the search" : ""}.`;
    box.querySelector("[role=status]").textContent = wanted || !more.hidden ? status : "";
  }

  for (const heading of headings) {
    heading.addEventListener("click", () => {
      const descending = heading.getAttribute("aria-sort") === "ascending";
      for (const other of headings) other.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
      order = sorted(rows, heading, descending);
      show(shown);
    });
  }
  search?.addEventListener("input", () => show(shown));
  more.addEventListener("click", () => show((shown *= 5)));
  addEventListener("beforeprint", () => show(Math.max(shown, MOST_PRINTED)));
  addEventListener("afterprint", () => show(shown));
  show(shown);
}

Promise.all([...document.querySelectorAll(".table")].map(enliven)).then(() => {
  document.body.classList.add("ready");
});
