// The ranking: sorts and filters all rows, and draws the first ones with their data sets' cards.

const SHOWN_ROWS = 25, MORE_ROWS = 100;
const byId = (id) => document.getElementById(id);
const { rows, datasets } = data;
const nRows = rows.dataset.length;
const compareTexts = new Intl.Collator("en", { numeric: true }).compare;

/** The place of each of some texts from A to Z. */
function textRanks(texts) {
  const ranks = [];
  range(texts.length)
    .sort((a, b) => compareTexts(texts[a], texts[b]))
    .forEach((at, rank) => (ranks[at] = texts[at] ? rank : -1));
  return ranks;
}

function numberText(column, row) {
  const rank = column.ranks[row];
  return rank < 0 ? "–" : column.texts[column.starts.findLastIndex((start) => start <= rank)];
}

function picture(row) {
  const levels = [...rows.picture[row]].map(Number);
  const bars = levels.map((level, at) => (level ? `M${5 * at} 18v-${2 * level}h4V18z` : ""));
  const dots = levels.map((level, at) => (level ? "" : `M${5 * at + 1} 16h2v2h-2z`));
  const paths = [svg("path", { d: bars.join("") }), svg("path", { class: "none", d: dots.join("") })];
  return svg("svg", { class: "picture", viewBox: "0 0 70 18", "aria-hidden": true }, paths);
}

function nameCell(row) {
  const dataset = rows.dataset[row];
  const signs = KINDS.map((_, kind) => rows.flags[row] & (1 << kind) && sign(kind));
  const pieces = datasets.name[dataset].split(/(?<=[/\\_])/).map((piece) => [piece, html("wbr")]);
  const link = html("a", { href: `#dataset-${dataset}` }, pieces);
  return [link, " ", html("span", { class: "signs" }, signs)];
}

function rarestCell(row) {
  const count = rows.rarestCount[row];
  const name = html("bdi", {}, textAt(rows.rarest, row));
  return count >= 0 && [name, " ", html("span", { class: "quiet" }, `has ${counted(count, "sample")}`)];
}

const kindColumn = {
  label: "Counted",
  meaning: "The column of a table that holds the labels, or what else the samples are.",
  style: "kind quiet",
  cell: (row) => html("bdi", {}, textAt(datasets.kind, rows.dataset[row])),
};

// A column that sorts has `sortKeys`: a number for each row, or -1 for one that comes last.
const columns = [
  {
    name: "dataset",
    label: "Data set",
    style: "name",
    cell: nameCell,
    sortKeys() {
      const ranks = textRanks(datasets.name);
      return rows.dataset.map((dataset) => ranks[dataset]);
    },
  },
  ...(datasets.kind.texts.length > 1 ? [kindColumn] : []),
  ...rows.parts.map((part) => ({
    label: part.label,
    style: "label",
    cell: (row) => html("bdi", {}, textAt(part, row)),
    sortKeys() {
      const ranks = textRanks(part.texts);
      return part.at.map((at) => ranks[at]);
    },
  })),
  ...data.columns.map((column) => ({
    ...column,
    style: "number",
    cell: (row) => numberText(column, row),
    sortKeys: () => column.ranks,
  })),
  { label: "Class sizes", style: "sizes", cell: picture },
  {
    label: "Rarest class",
    meaning: "The smallest class that has samples, and their number.",
    style: "label",
    cell: rarestCell,
    sortKeys: () => rows.rarestCount,
  },
];

const firstColumn = columns.find((column) => column.name === data.order);
const view = {
  column: firstColumn,
  isDescending: Boolean(firstColumn?.isDescending),
  sorted: range(nRows),
  matching: range(nRows),
  limit: SHOWN_ROWS,
};
let searched;

function sortBy(column) {
  view.isDescending = view.column === column ? !view.isDescending : Boolean(column.isDescending);
  view.column = column;
  const keys = column.sortKeys(), direction = view.isDescending ? -1 : 1;
  view.sorted = range(nRows).sort(
    (a, b) => (keys[a] < 0) - (keys[b] < 0) || direction * (keys[a] - keys[b]),
  );
  filter();
  document.querySelector("#rows [aria-sort] button").focus({ preventScroll: true });
}

/** Every word must be in the names of a row. */
function filter() {
  searched ??= rows.dataset.map((dataset, row) =>
    [datasets.name[dataset], ...rows.parts.map((part) => textAt(part, row))].join(" ").toLowerCase(),
  );
  const words = byId("filter").value.toLowerCase().split(/\s+/), flag = Number(byId("only").value);
  view.matching = view.sorted.filter(
    (row) => (!flag || rows.flags[row] & flag) && words.every((word) => searched[row].includes(word)),
  );
  view.limit = SHOWN_ROWS;
  draw();
}

function heading(column) {
  const label = column.sortKeys ? button(column.label, () => sortBy(column)) : column.label;
  const cell = html("th", { class: column.style, scope: "col", title: column.meaning ?? "" }, label);
  if (column === view.column) {
    cell.setAttribute("aria-sort", view.isDescending ? "descending" : "ascending");
  }
  return cell;
}

function drawTable() {
  const isWide = byId("every-measure").checked;
  const shown = columns.filter((column) => isWide || !column.isSpare || column === view.column);
  const style = (column) => column.style + (column === view.column ? " sorted" : "");
  const lines = view.matching.slice(0, view.limit).map((row) =>
    html("tr", {}, shown.map((column) => html("td", { class: style(column) }, column.cell(row)))),
  );
  byId("rows").replaceChildren(
    html("thead", {}, html("tr", {}, shown.map(heading))),
    html("tbody", {}, lines),
  );
  const count = view.matching.length;
  byId("shown").replaceChildren();
  filled(byId("shown"), {}, [
    lines.length < count && `The first ${whole(lines.length)} of `,
    counted(count, data.noun),
    count < nRows ? ` of ${whole(nRows)} in all. ` : ". ",
    lines.length < count && button("Show more", showMore),
  ]);
}

function showMore() {
  view.limit += MORE_ROWS;
  draw();
}

function draw() {
  drawTable();
  const shown = new Set(view.matching.slice(0, view.limit).map((row) => rows.dataset[row]));
  const rest = datasets.name.length - shown.size;
  const others = `${counted(rest, "more data set")} can be reached through the ranking.`;
  byId("cards").replaceChildren();
  filled(byId("cards"), {}, [
    [...shown].map((dataset) => card(dataset, view.matching)),
    rest > 0 && html("p", { class: "quiet" }, others),
  ]);
}

/** A link may lead to a data set whose card is not drawn yet. */
function reveal(hash) {
  const dataset = Number(/^#dataset-(\d+)$/.exec(hash)?.[1]);
  if (!(dataset < datasets.name.length)) return;
  if (!byId(`dataset-${dataset}`)) byId("cards").prepend(card(dataset, view.sorted));
  byId(`dataset-${dataset}`).scrollIntoView();
}

byId("filter").addEventListener("input", filter);
byId("only").addEventListener("change", filter);
byId("every-measure").addEventListener("change", drawTable);
document.addEventListener("click", (event) => reveal(event.target.closest("a")?.hash));
addEventListener("hashchange", () => reveal(location.hash));
addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("details")) details.open = true;
});
byId("controls").hidden = byId("datasets").hidden = nRows === 0;
draw();
reveal(location.hash);
