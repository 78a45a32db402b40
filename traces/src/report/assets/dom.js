// Building the page. Strings always become text nodes, so nothing in a kernel can become markup.

/** The page is written in OpenCL's words. These are their replacements, as `Language::words` has them. */
let vocabulary = [];
const reword = (text) => vocabulary.reduce((all, [old, own]) => all.replaceAll(old, own), text);
/** What holds a user's text, or one that is in the program's words already. */
const VERBATIM = "pre, code, a, .verbatim";

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, name === "aria-label" ? reword(value) : value);
  }
  const worded = (child) => (typeof child === "string" && vocabulary.length && !element.matches(VERBATIM) ? reword(child) : child);
  element.append(...children.flat(Infinity).filter((child) => child != null && child !== false).map(worded));
  return element;
}

const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const readData = (kind) => [...document.querySelectorAll(`script.${kind}`)].map((it) => JSON.parse(it.textContent));

const sum = (values) => values.reduce((total, value) => total + value, 0);
const largest = (values) => values.reduce((most, value) => Math.max(most, value), -Infinity);
const ratio = (part, whole) => (whole ? part / whole : 0);
const range = (length) => Array.from({ length }, (_, index) => index);
const count = (value) => Math.round(value).toLocaleString("en-US");
const counted = (value, noun, nouns = `${noun}s`) => `${count(value)} ${value === 1 ? noun : nouns}`;
const percent = (share) => `${Math.round(100 * share) + 0}%`;
const brief = (value, digits = 3) => value.toLocaleString("en-US", { notation: "compact", maximumSignificantDigits: digits });
const words = (name) => name.replaceAll("_", " ");

function scaled(value, step, units) {
  const power = Math.min(units.length - 1, Math.max(0, Math.floor(Math.log(value) / Math.log(step))));
  return `${Number((value / step ** power).toPrecision(power ? 3 : 4))} ${units[power]}`;
}
const duration = (ns) => scaled(ns, 1000, ["ns", "µs", "ms", "s"]);
const energy = (nj) => scaled(nj, 1000, ["nJ", "µJ", "mJ", "J"]);
const designName = (gpu, overrides) => (overrides.length ? `${gpu} with ${overrides.join(", ")}` : gpu);
const byteSize = (bytes) => scaled(bytes, 1024, ["bytes", "KiB", "MiB", "GiB"]);

function section(id, title, help, ...children) {
  return html("section", { id }, html("h2", {}, title), help && html("p", { class: "muted" }, help), children);
}

/** A box that scrolls, from the keyboard too. */
const scrolling = (label, content, kind = "scroll") => html("div", { class: kind, tabindex: 0, role: "group", "aria-label": label }, content);

const numberCell = (text, flagged) => html("td", { class: flagged ? "number flagged" : "number" }, text);

// A heading that starts with # is that of a column of numbers.
function headings(...names) {
  const heading = (name) => html("th", { class: name.startsWith("#") && "number" }, name.replace(/^#/, ""));
  return html("thead", {}, html("tr", {}, names.map(heading)));
}

function pickableRow(attributes, pick, ...cells) {
  const onkeydown = (event) => {
    if (event.target !== event.currentTarget || !["Enter", " "].includes(event.key)) return;
    event.preventDefault();
    pick(event);
  };
  return html("tr", { class: "pickable", tabindex: 0, onclick: pick, onkeydown, ...attributes }, cells);
}

function pageHeader(title, subtitle) {
  const toggle = () => {
    const root = document.documentElement;
    const current = root.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
    root.dataset.theme = current === "dark" ? "light" : "dark";
    dispatchEvent(new Event("themechange"));
  };
  const button = html("button", { onclick: toggle }, "Light / dark");
  return html("header", {}, html("h1", {}, title), html("span", { class: "muted" }, subtitle), button);
}
