// The source, with what each line cost and, on a click, its instructions.

const REASON_COLOURS = {
  issued: "#2fa36b",
  not_selected: "#9bd3b3",
  dependency: "#c9a227",
  unit_busy: "#e6cf7e",
  branch: "#a1887f",
  instruction_fetch: "#90a4ae",
  barrier: "#8e6bd4",
  local_queue: "#f3b68b",
  local_memory: "#e8833a",
  constant_memory: "#17a2b8",
  global_queue: "#9dbef0",
  global_memory: "#3b7ddd",
  private_memory: "#26507f",
  atomic: "#d1495b",
  fence: "#e9a0aa",
  pipe: "#d36bb1",
  throttled: "#6b8e23",
  tensor_core: "#0f766e",
  async_copy: "#6366f1",
  mbarrier: "#b79ce8",
  sleep: "#cbd5e1",
};

const lineKey = (file, line) => JSON.stringify([file, line]);
const totalCycles = (cycles) => sum(Object.values(cycles));

function reasonParts(gpu, cycles, whole) {
  return gpu.reasons
    .filter(([name]) => cycles[name])
    .map(([name, explanation]) => ({
      name,
      share: cycles[name] / whole,
      colour: REASON_COLOURS[name] ?? "gray",
      title: `${counted(cycles[name], "warp cycle")}: the warp ${reword(explanation)}`,
    }));
}

function sourceSection(gpu, stats, detail, program) {
  const total = totalCycles(stats.warp_cycles);
  const costs = new Map(stats.lines.map((line) => [lineKey(line.file, line.line), line]));
  const costliest = largest(stats.lines.map((line) => totalCycles(line.warp_cycles)));
  const mostCaused = largest(stats.lines.map((line) => line.caused_cycles));

  function row({ file, line, text }) {
    const cost = costs.get(lineKey(file, line));
    const code = [html("td", { class: "number muted" }, line ?? ""), html("td", {}, html("pre", {}, text))];
    if (!cost) return html("tr", {}, html("td", { colspan: 7 }), code);
    const lanes = ratio(cost.active_lanes, cost.executions);
    const excess = (actual, ideal) => numberCell(actual ? `${ratio(actual, ideal).toFixed(1)}×` : "", actual > 1.5 * ideal);
    const toggle = ({ currentTarget: clicked }) => {
      if (clicked.nextSibling?.classList.contains("listing")) clicked.nextSibling.remove();
      else clicked.after(listing(cost, detail, program, total));
    };
    return pickableRow(
      { "data-line": lineKey(file, line) },
      toggle,
      numberCell(percent(cost.caused_cycles / total), cost.caused_cycles === mostCaused),
      numberCell(percent(totalCycles(cost.warp_cycles) / total)),
      html("td", {}, bar(reasonParts(gpu, cost.warp_cycles, costliest))),
      numberCell(lanes.toFixed(1), lanes < 0.6 * gpu.warpSize),
      excess(cost.passes, cost.ideal_passes),
      excess(cost.sectors, cost.ideal_sectors),
      numberCell(percent(ratio(cost.dynamic_energy_nj, stats.dynamic_energy_nj))),
      code,
    );
  }

  const rows = shownLines(stats, program).flatMap((line, index, lines) => {
    const previous = lines[index - 1];
    const heading = line.file !== previous?.file ? (line.file ?? "Without a line") : line.line > previous.line + 1 && "⋮";
    const divider = html("tr", {}, html("td", { colspan: 8 }), html("td", { class: "muted verbatim" }, heading));
    return heading ? [divider, row(line)] : [row(line)];
  });
  const parts = reasonParts(gpu, stats.warp_cycles, total);
  return section(
    "source",
    "Where the cycles went",
    "Every cycle of every warp is spent on one line, for one reason. It is caused by the line whose work the warp had " +
      "to wait for, so mend the line that causes most. Passes through local memory and sectors of global memory are " +
      "shown against the fewest that the same bytes could take. Click a line for its instructions.",
    bar(parts),
    legend(parts.filter(({ share }) => share >= 0.005).map((it) => [it.colour, `${words(it.name)} ${percent(it.share)}`, it.title])),
    scrolling("The source", html("table", { class: "source" }, headings("#Caused", "#Spent", "", "#Lanes", "#Passes", "#Sectors", "#Energy", "", ""), rows), "wide"),
  );
}

/** The lines that ran, among their neighbours if the page has the program. */
function shownLines(stats, program) {
  const lines = new Map(stats.lines.map((line) => [lineKey(line.file, line.line), line]));
  for (const [file, numbered] of program?.files ?? []) {
    for (const [line, text] of numbered) lines.set(lineKey(file, line), { file, line, text });
  }
  const order = (a, b) => (a.file == null) - (b.file == null) || a.file?.localeCompare(b.file) || a.line - b.line;
  return [...lines.values()].sort(order);
}

function listing(cost, detail, program, total) {
  const rows = program?.instructions.map(([text, file, line], index) => {
    if (file !== cost.file || line !== cost.line) return null;
    const [executions, cycles] = detail.instructions[index];
    const share = `${(100 * ratio(cycles, total)).toFixed(1)}%`;
    return html("tr", {}, numberCell(share), numberCell(count(executions)), html("td", {}, html("pre", {}, text)));
  });
  const traffic = `${counted(cost.passes, "pass", "passes")} and ${counted(cost.sectors, "sector")} in all.`;
  const table = rows && html("table", {}, headings("#Caused", "#Executions", "Instruction"), rows);
  return html("tr", { class: "listing" }, html("td", { colspan: 8 }), html("td", {}, table, traffic));
}

function lineLink(file, line, text) {
  const onclick = (event) => {
    event.preventDefault();
    revealLine(file, line);
  };
  return html("a", { href: "#source", onclick }, text);
}

function revealLine(file, line) {
  for (const row of document.querySelectorAll("[data-line]")) {
    const wanted = row.classList.toggle("picked", row.dataset.line === lineKey(file, line));
    if (!wanted) continue;
    row.focus({ preventScroll: true });
    row.scrollIntoView({ block: "center" });
  }
}
