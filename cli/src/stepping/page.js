// Shows the work-group after one step of the recording. Going back replays it from the start.

const [recording] = readData("page");
const { steps, instructions, splits, variables, warps, words: localWords, banks, files } = recording;
const [ITEM, LOCAL_MEMORY] = recording.language;
const UNSET = "?";
const MOST_ROWS = 40;

const lineOf = (step) => instructions[step.instruction].line;
const isSame = (a, b) => a.file === b.file && a.number === b.number;
const lineName = (line, from) => `line ${line.number}${line.file === from.file ? "" : ` of ${files[line.file].name}`}`;

function stateAt(position) {
  const { warp } = steps[position];
  const values = variables.map(() => warps[warp].map(() => UNSET));
  const memory = localWords.map(() => UNSET);
  const latest = warps.map(() => null);
  let lineStart = 0;
  for (let at = 0; at <= position; at++) {
    const step = steps[at];
    if (steps[at - 1]?.ends_line) lineStart = at;
    if (steps[at - 1]?.opens_barrier) latest.forEach((it) => it && (it.hasOpened = true));
    latest[step.warp] = { step, hasOpened: false };
    for (const { variable, values: given } of step.warp === warp ? (step.assignments ?? []) : []) {
      for (const [lane, value] of given) values[variable][lane] = value;
    }
    for (const [word, value] of (step.uses ?? []).flatMap((use) => use.words)) memory[word] = value ?? memory[word];
  }
  return { step: steps[position], lineSteps: steps.slice(lineStart, position + 1), values, memory, latest };
}

function sourceTable({ step }) {
  const current = lineOf(step);
  const row = (text, index) => {
    const line = { file: current.file, number: index + 1 };
    const waits = splits[step.split].lines.some((it) => isSame(it, line));
    const [mark, look] = isSame(line, current) ? ["▶", "picked"] : waits ? ["…", "waits"] : ["", ""];
    const cells = [mark, line.number, text].map((cell, column) => html("td", { class: column < 2 && "muted number" }, cell));
    return html("tr", { class: `pickable ${look}`, onclick: () => runToLine(line.number) }, cells);
  };
  return html("table", {}, (files[current.file]?.lines ?? []).map(row));
}

function laneTable({ step, lineSteps, values }) {
  const { active } = splits[step.split];
  const line = lineOf(step);
  const row = (name, cells, fresh = new Set()) => {
    const cell = (text, lane) => html("td", { class: fresh.has(lane) ? "new" : !active.includes(lane) && "off" }, text);
    return html("tr", {}, html("th", { scope: "row" }, name), cells.map(cell));
  };
  const assignments = lineSteps.flatMap((it) => it.assignments ?? []);
  const variableRow = ({ name, declared, last_line }, index) => {
    const fresh = new Set(assignments.filter((it) => it.variable === index).flatMap((it) => it.values.map(([lane]) => lane)));
    const isVisible = declared.file === line.file && declared.number <= line.number && line.number <= last_line;
    const isSet = values[index].some((value) => value !== UNSET);
    return (fresh.size > 0 || (isVisible && isSet)) && row(name, values[index], fresh);
  };
  const accessRows = ({ uses }) => {
    const cells = (text) => warps[step.warp].map((_, lane) => uses.filter((use) => use.lane === lane).map(text)[0] ?? "-");
    const verb = uses[0].words[0][1] === null ? "reads" : "writes";
    return [row(verb, cells((use) => use.name)), row("in bank", cells((use) => localWords[use.words[0][0]].bank))];
  };
  return html(
    "table",
    { class: "cells" },
    row("lane", warps[step.warp].map((_, lane) => (active.includes(lane) ? lane : `${lane} off`))),
    row(ITEM, warps[step.warp]),
    variables.map(variableRow),
    lineSteps.filter((it) => it.uses).map(accessRows),
  );
}

// A large memory shows its first rows and those that the line touched.
function memoryTable({ lineSteps, memory }) {
  const touched = new Map();
  for (const [word, value] of lineSteps.flatMap((it) => it.uses ?? []).flatMap((use) => use.words)) {
    if (touched.get(word) !== "new") touched.set(word, value === null ? "read" : "new");
  }
  const allRows = Math.ceil(localWords.length / banks);
  const shown = new Set([...touched.keys()].map((word) => Math.floor(word / banks)));
  for (let row = 0; row < allRows && shown.size < MOST_ROWS; row++) shown.add(row);
  const row = (number) => {
    const cells = range(banks).map(() => html("td", {}));
    localWords.slice(number * banks, (number + 1) * banks).forEach(({ name, bank }, inside) => {
      const word = number * banks + inside;
      cells[bank] = html("td", { class: touched.get(word), title: name }, memory[word]);
    });
    return html("tr", {}, html("th", { scope: "row" }, localWords[number * banks].name), cells);
  };
  const heading = html("tr", {}, html("th", {}, "bank"), range(banks).map((bank) => html("td", { class: "muted" }, bank)));
  const note = shown.size < allRows && html("caption", { class: "muted" }, `${shown.size} of ${count(allRows)} rows`);
  return html("table", { class: "cells" }, note, heading, [...shown].sort((a, b) => a - b).map(row));
}

function warpTable({ step: current, latest }) {
  const place = ({ step, hasOpened }) => {
    const { line, is_barrier, is_exit } = instructions[step.instruction];
    if (is_exit && splits[step.split].lines.length === 0) return "finished";
    return `${is_barrier && !hasOpened ? "at the barrier on" : "after"} ${lineName(line, lineOf(current))}`;
  };
  const row = (own, warp) => {
    const pick = () => go(around((step) => step.ends_line && step.warp === warp));
    const cells = [`Warp ${warp}`, own ? place(own) : "not started"].map((text) => html("td", {}, text));
    return html("tr", { class: warp === current.warp ? "pickable picked" : "pickable", onclick: pick }, cells);
  };
  return html("table", {}, latest.map(row));
}

let position = 0;
const later = (test) => steps.findIndex((step, at) => at > position && test(step));
const earlier = (test) => steps.findLastIndex((step, at) => at < position && test(step));
const around = (test) => (later(test) < 0 ? steps.findIndex(test) : later(test));
const endsLine = (step) => step.ends_line;
const isOtherWarp = (step) => step.ends_line && step.warp !== steps[position].warp;

const MOVES = [
  { name: "Previous line", label: "◀", key: "ArrowLeft", to: () => earlier(endsLine) },
  { name: "Next line", label: "▶", key: "ArrowRight", to: () => later(endsLine) },
  { name: "Previous instruction", label: "◀", key: ",", to: () => position - 1 },
  { name: "Next instruction", label: "▶", key: ".", to: () => later(() => true) },
  { name: "Previous warp", label: "◀", key: "W", to: () => earlier(isOtherWarp) },
  { name: "Next warp", label: "▶", key: "w", to: () => later(isOtherWarp) },
  { name: "To the fault", label: "To the fault", key: "f", to: () => around((step) => step.faults) },
];
const buttons = MOVES.map(({ name, label, to }) => html("button", { "aria-label": name, onclick: () => go(to()) }, label));
const slider = html("input", { type: "range", max: steps.length - 1, "aria-label": "Step", oninput: () => go(+slider.value) });
const onLineKey = (event) => event.key === "Enter" && runToLine(+event.target.value);
const lineField = html("input", { type: "number", min: 1, "aria-label": "Run to line", onkeydown: onLineKey });
const part = (id, attributes = {}) => html("div", { id, ...attributes });
const region = (id, name) => part(id, { class: "wide", tabindex: 0, role: "region", "aria-label": name });
const [statusBox, code, instruction] = [part("status", { role: "status" }), part("code"), html("pre", { class: "muted" })];
const [lanes, memory, places] = [region("lanes", "Lanes"), region("memory", LOCAL_MEMORY), part("warps", { class: "scroll" })];

function runToLine(number) {
  const found = around((step) => step.ends_line && lineOf(step).number === number);
  go(found < 0 ? position : found);
  if (found < 0) statusBox.append(html("p", { class: "flagged" }, `No warp runs line ${number}.`));
}

function go(to) {
  if (to < 0) return;
  slider.value = position = to;
  const state = stateAt(position);
  const { step, lineSteps } = state;
  const { title, others } = splits[step.split];
  const place = `${step.ends_line ? "after" : "within"} ${lineName(lineOf(step), lineOf(steps[0]))}`;
  statusBox.replaceChildren();
  fill(statusBox, {}, [
    html("h2", {}, `Warp ${step.warp}, ${title}, ${place}`),
    html("p", { class: "muted" }, others.join("; ") || "No lane waits"),
    lineSteps.flatMap((it) => it.faults ?? []).map((text) => html("div", { class: "fault" }, text)),
  ]);
  code.replaceChildren(sourceTable(state));
  code.scrollTop = (code.querySelector(".picked")?.offsetTop ?? 0) - code.clientHeight / 2;
  instruction.textContent = `Instruction ${count(position + 1)} of ${count(steps.length)}: ${instructions[step.instruction].text}`;
  lanes.replaceChildren(laneTable(state));
  memory.replaceChildren(memoryTable(state));
  places.replaceChildren(warpTable(state));
  MOVES.forEach((move, index) => buttons[index].setAttribute("aria-disabled", move.to() < 0));
}

// The arrows keep their meaning in a field, and in a table that has the focus and scrolls.
addEventListener("keydown", (event) => {
  const { key, target } = event;
  const takesArrows = target.matches("input") || (target.matches(".wide") && target.scrollWidth > target.clientWidth);
  const move = MOVES.find((it) => it.key === key);
  if (!move || event.ctrlKey || event.altKey || event.metaKey || (takesArrows && key.startsWith("Arrow"))) return;
  event.preventDefault();
  go(move.to());
});

const pair = (name, first) => html("span", {}, buttons[first], name, buttons[first + 1]);
const toLine = html("span", {}, "To line", lineField);
const hasFault = steps.some((step) => step.faults);
fill(document.body, {}, [
  pageHeader("Steps", recording.title),
  recording.notes.map((note) => html("pre", { class: "fault" }, note)),
  html(
    "section",
    { id: "controls" },
    html("div", { class: "buttons" }, pair("Line", 0), pair("Instruction", 2), pair("Warp", 4), toLine, hasFault && buttons[6], slider),
    statusBox,
  ),
  html("section", {}, code, instruction),
  section("variables", "Lanes", "Green values were set by this line. A ? has not been set.", lanes),
  localWords.length > 0 && section("local", LOCAL_MEMORY, "This line read the blue words and wrote the green ones.", memory),
  section("places", "Warps", null, places),
  html("p", { class: "muted keys" }, "Keys: → and ← for lines, . and , for instructions, w and W for warps, f for the fault."),
]);
go(steps.findIndex(endsLine));
