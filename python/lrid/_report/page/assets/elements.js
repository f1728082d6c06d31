// The page's data, and the making of elements. Text only ever becomes text nodes and attributes.

const data = JSON.parse(document.getElementById("data").textContent);
const KINDS = [
  ["gate", "failed gate"],
  ["error", "error"],
  ["gap", "absent or new class"],
  ["note", "note"],
];

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  for (const child of children.flat(2)) if (child) element.append(child);
  return element;
}

const html = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function button(text, action) {
  const element = html("button", { type: "button" }, text);
  element.addEventListener("click", action);
  return element;
}

function sign(kind) {
  const [name, title] = KINDS[kind];
  return html("span", { class: `sign ${name}`, role: "img", "aria-label": title, title });
}

const range = (length, start = 0) => Array.from({ length }, (_, at) => start + at);
const textAt = (list, at) => list.texts[list.at[at]];
const whole = new Intl.NumberFormat("en-US").format;
const digits = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 }).format;
const percent = (share) => `${digits(100 * share)}%`;
const counted = (count, noun) =>
  `${whole(count)} ${noun}${count === 1 ? "" : noun.endsWith("s") ? "es" : "s"}`;
