// A data set's card: its findings, its classes on a log scale, and its heat map of groups.

const SHOWN_CLASSES = 24, LARGEST = 8, RAREST = 10, LACKED = 2000, MORE_CLASSES = 200, TALL = 60;
const SHOWN_GROUPS = 25, MORE_GROUPS = 200;
// Splits differ in shape as well as in colour.
const MARKS = [
  "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
  "M0-6 6 0 0 6-6 0z",
  "M-4.5-4.5h9v9h-9z",
  "M0-6 5.5 4.5h-11z",
  "M-4.5-4.5l9 9m0-9-9 9",
  "M-6 0h12M0-6v12",
];

const findingsOf = data.datasets.name.map(() => []);
data.findings.dataset.forEach((dataset, at) => findingsOf[dataset].push(at));

const mark = (split, place) =>
  svg("svg", { class: `mark split-${split}`, ...place }, svg("path", { d: MARKS[split] }));
const key = (split) => svg("svg", { class: "key" }, mark(split, { x: "50%", y: "50%" }));
const ranksIn = (runs) => runs.flatMap(([start, length]) => range(length, start));
const splitName = (own, split) => own.splits[split] || (own.splits[1 - split] ? "no split" : "");

/** Places shares from 0 to 1, between powers of ten. No share lies at the very start. */
function logScale(own) {
  let least = 1, most = 0;
  own.totals.forEach((total, split) => {
    for (const count of own.counts[split].concat(own.curves?.[split] ?? [])) {
      if (count) [least, most] = [Math.min(least, count / total), Math.max(most, count / total)];
    }
  });
  const low = Math.floor(Math.log10(least) - 0.1), high = Math.ceil(Math.log10(most));
  const step = Math.ceil((high - low) / 4);
  return {
    place: (share) => (Math.log10(share) - low) / (high - low),
    ticks: range(high - low + 1).filter((at) => at % step === 0).map((at) => 10 ** (high - at)),
  };
}

const along = (place) => `${(100 * place).toFixed(2)}%`;

function classBar(own, at, scale) {
  const shares = own.totals.map((total, split) => own.counts[split][at] / total);
  const xs = shares.map((share) => share > 0 && along(scale.place(share)));
  const title = shares.map((share, split) => `${splitName(own, split)} ${percent(share)}`.trim());
  return svg(
    "svg",
    { class: shares.length > 1 ? "bar several" : "bar", role: "img" },
    svg("title", {}, title.join(", ")),
    scale.ticks.map((tick) => {
      const x = along(scale.place(tick));
      return svg("line", { x1: x, x2: x, y2: "100%" });
    }),
    xs[0] && svg("rect", { y: "22%", height: "56%", width: xs[0] }),
    shares.length > 1 && xs.map((x, split) => x && mark(split, { x, y: "50%" })),
  );
}

function classAxis(scale) {
  const labels = scale.ticks.map((tick) => {
    const place = scale.place(tick);
    const anchor = place > 0.99 ? "end" : place < 0.01 ? "start" : "middle";
    return svg("text", { x: along(place), y: "75%", "text-anchor": anchor }, percent(tick));
  });
  return svg("svg", { class: "bar", "aria-hidden": true }, labels);
}

function classRow(own, at, scale) {
  const counts = own.counts.map((counts) => counts[at]);
  return html(
    "tr",
    {},
    html("th", { scope: "row" }, html("bdi", {}, own.names[at])),
    html("td", { class: "chart" }, classBar(own, at, scale)),
    counts.map((count) => html("td", { class: count ? "number" : "number none" }, whole(count))),
    html("td", { class: "number weight" }, counts[0] ? weightText(own.weights[at]) : "–"),
  );
}

const weightText = (weight) => (weight >= 100 ? whole(weight) : weight.toPrecision(3));

/** At first the largest classes, the rarest, and all that a split lacks. A gap opens from its rare end. */
function classTable(own, scale) {
  const size = own.size ?? own.names.length;
  const ranks = own.runs ? ranksIn(own.runs) : range(size);
  const nFilled = own.counts[0].filter(Boolean).length;
  const isLacked = ranks.map((_, at) => own.counts.some((counts) => !counts[at]));
  let nLacked = 0;
  const isShown = ranks.map(
    (_, at) =>
      (isLacked[at] && ++nLacked <= LACKED) ||
      ranks.length <= SHOWN_CLASSES ||
      at < Math.min(LARGEST, nFilled) ||
      (at >= nFilled - RAREST && at < nFilled),
  );
  const body = html("tbody");

  function gap(from, to) {
    const count = (ranks[to] ?? size) - (ranks[from - 1] ?? -1) - 1;
    const open = () => {
      isShown.fill(true, Math.max(from, to - MORE_CLASSES), to);
      draw();
    };
    const next = to - from > MORE_CLASSES ? `Show the ${MORE_CLASSES} rarest` : "Show";
    const rest = to > from ? button(next, open) : "left out of this page";
    const cell = html("td", { colspan: own.totals.length + 3 }, `… ${whole(count)} more `, rest);
    return count > 0 && html("tr", { class: "skip" }, cell);
  }

  function draw() {
    const rows = [];
    let from = 0;
    isShown.forEach((shown, at) => {
      if (!shown) return;
      rows.push(gap(from, at), classRow(own, at, scale));
      from = at + 1;
    });
    body.replaceChildren();
    filled(body, {}, [rows, gap(from, ranks.length)]);
  }

  draw();
  const isSplit = own.splits.length > 1;
  const heading = html(
    "tr",
    {},
    html("th", {}, "Class"),
    html("th", { class: "chart" }, "Share, on a log scale", classAxis(scale)),
    own.splits.map((_, split) =>
      html("th", { class: "number" }, isSplit && key(split), splitName(own, split) || "Samples"),
    ),
    html("th", { class: "number weight" }, isSplit ? `Weight in ${splitName(own, 0)}` : "Weight"),
  );
  const totals = html(
    "tr",
    {},
    html("th", { scope: "row" }, "All"),
    html("td", { class: "chart" }),
    own.totals.map((total) => html("td", { class: "number" }, whole(total))),
    html("td", { class: "number weight" }),
  );
  const parts = [html("thead", {}, heading), body, html("tfoot", {}, totals)];
  const kind = isShown.filter(Boolean).length > TALL ? "scrolls tall" : "scrolls";
  const listed = Math.min(nLacked, LACKED);
  const rest = `${whole(listed)} of the ${whole(own.nLacked ?? 0)} classes that a split lacks are shown.`;
  return [
    html("div", { class: kind }, html("table", { class: "classes" }, parts)),
    own.nLacked > listed && html("p", { class: "quiet" }, rest, " --per-class lists them all."),
  ];
}

function curves(own, scale) {
  const size = own.size ?? own.names.length;
  const down = (share) => 1 - scale.place(share);
  const lines = own.curves.map((counts, split) => {
    const points = counts.map((count, at) =>
      count ? `${(100 * at) / (counts.length - 1)},${100 * down(count / own.totals[split])}` : "",
    );
    return svg("polyline", { class: `split-${split}`, points: points.join(" ") });
  });
  const grid = scale.ticks.map((tick) => {
    const y = along(down(tick));
    const label = svg("text", { x: -6, y, dy: "0.3em", "text-anchor": "end" }, percent(tick));
    return [svg("line", { x2: "100%", y1: y, y2: y }), label];
  });
  const below = { y: "100%", dy: "1.3em" };
  const picture = svg(
    "svg",
    { class: "curves", role: "img", "aria-label": "The shares of all classes, largest first" },
    grid,
    svg("text", below, "largest"),
    svg("text", { ...below, x: "100%", "text-anchor": "end" }, "rarest"),
    svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" }, lines),
  );
  const legend = own.splits.map((_, split) => {
    const line = svg("polyline", { class: `split-${split}`, points: "0,6 28,6" });
    return html("span", {}, svg("svg", { class: "key line" }, line), splitName(own, split));
  });
  const caption = `All ${whole(size)} classes, by share `;
  return html("figure", {}, html("figcaption", {}, caption, legend[1] && legend), picture);
}

/** The groups come in the order of `rows`, which is the ranking's as it is sorted and filtered. */
function heatMap(own, rows) {
  const { heat } = own, size = own.size ?? own.names.length, ranks = ranksIn(heat.runs);
  const lineOf = new Map(heat.rows.map((row, line) => [row, line]));
  const mapped = rows.filter((row) => lineOf.has(row));
  const withGaps = (cell, gap) =>
    ranks.map((rank, at) => [cell(at), (ranks[at + 1] ?? size) > rank + 1 && gap()]);
  const body = html("tbody"), footer = html("p", { class: "quiet" });

  function groupRow(row) {
    const line = lineOf.get(row), total = heat.totals[line];
    const cell = (at) => {
      const count = heat.counts[line][at], share = count / total;
      const title = `${heat.names[at]}: ${percent(share)}`;
      const shade = Math.ceil(8 * Math.sqrt(share));
      return html("td", { class: `shade-${shade}`, title }, count ? whole(count) : "·");
    };
    const name = data.rows.parts.map((part) => textAt(part, row)).filter(Boolean).join(", ");
    return html(
      "tr",
      {},
      html("th", { scope: "row" }, html("bdi", {}, name || "(empty)")),
      withGaps(cell, () => html("td")),
      html("td", { class: "number" }, whole(total)),
    );
  }

  function extend(more) {
    const from = body.rows.length;
    body.append(...mapped.slice(from, from + more).map(groupRow));
    const absent = heat.nGroups - heat.rows.length;
    footer.replaceChildren();
    filled(footer, {}, [
      body.rows.length < heat.nGroups &&
        `${whole(body.rows.length)} of ${counted(heat.nGroups, "group")}, as the ranking has them. `,
      absent > 0 && `${whole(absent)} are left out of this map. `,
      ranks.length < size && `${ranks.length} of ${whole(size)} classes. `,
      body.rows.length < mapped.length && button("Show more", () => extend(MORE_GROUPS)),
    ]);
  }

  extend(SHOWN_GROUPS);
  const isUpright = heat.names.join("").length > 60;
  const heading = html(
    "tr",
    { class: isUpright ? "upright" : "" },
    html("th", {}, "Group"),
    withGaps(
      (at) => html("th", { title: heat.names[at] }, html("bdi", {}, heat.names[at])),
      () => html("th", {}, "…"),
    ),
    html("th", { class: "number" }, "All"),
  );
  const table = html("table", { class: "heat" }, html("thead", {}, heading), body);
  const caption = "Samples by group and class: the stronger the shade, the more of its group";
  const parts = [html("figcaption", {}, caption), html("div", { class: "scrolls" }, table), footer];
  return html("figure", {}, parts);
}

function findingList(dataset) {
  const { kind, parts, text, more } = data.findings;
  const items = findingsOf[dataset].map((at) => {
    const part = textAt(parts, at) && [html("bdi", { class: "part" }, textAt(parts, at)), " "];
    return html("li", {}, sign(kind[at]), part, html("bdi", {}, textAt(text, at)));
  });
  const rest = more[dataset] && html("li", { class: "quiet" }, `and ${whole(more[dataset])} more`);
  return items.length > 0 && html("ul", {}, items, rest);
}

function card(dataset, rows) {
  const own = data.classes[dataset];
  const facts = [
    textAt(data.datasets.kind, dataset),
    own && counted(own.size ?? own.names.length, "class"),
    own?.nSplits && `${own.splits.length} of ${whole(own.nSplits)} splits are drawn`,
    own === false && "its classes are left out of this page",
  ];
  const title = html(
    "h3",
    {},
    html("bdi", {}, data.datasets.name[dataset]),
    " ",
    html("bdi", { class: "quiet" }, facts.filter(Boolean).join(" · ")),
  );
  const scale = own && logScale(own);
  return html(
    "article",
    { id: `dataset-${dataset}` },
    title,
    findingList(dataset),
    own && [classTable(own, scale), own.curves && curves(own, scale), own.heat && heatMap(own, rows)],
  );
}
