// The NDRange's work-groups beside the compute units that ran them, at any cycle.

const PANE = { width: 560, height: 380 };
const MOST_LISTED_WARPS = 64;

/** How a launch divides into work-groups and work-items. */
function geometry(stats, offset) {
  const axes = stats.global_size.length;
  const counts = stats.global_size.map((size, axis) => Math.ceil(size / stats.group_size[axis]));
  const product = (sizes) => sizes.reduce((all, size) => all * size, 1);
  const position = (linear, sizes) => sizes.map((size, axis) => Math.floor(linear / product(sizes.slice(0, axis))) % size);
  const localSize = (group) =>
    position(group, counts).map((at, axis) => Math.min(stats.group_size[axis], stats.global_size[axis] - at * stats.group_size[axis]));
  return {
    counts,
    total: product(counts),
    name: (group) => (axes > 1 ? `(${position(group, counts).join(", ")})` : String(group)),
    items: (group) => product(localSize(group)),
    globalId: (group, item) =>
      position(item, localSize(group)).map((at, axis) => offset[axis] + position(group, counts)[axis] * stats.group_size[axis] + at),
  };
}

/** A canvas of rectangles that can be picked. `cells()` gives those of the moment. */
function pane(id, width, height, cells, pick) {
  const scale = devicePixelRatio;
  const onclick = ({ offsetX, offsetY, target }) => {
    const [x, y] = [offsetX, offsetY].map((at) => (at * width) / target.clientWidth);
    const hit = cells().findLast((cell) => cell.group && x >= cell.x && x < cell.x + cell.w && y >= cell.y && y < cell.y + cell.h);
    if (hit) pick(hit.group);
  };
  const canvas = html("canvas", { id, width: width * scale, height: height * scale, style: `width: ${width}px`, onclick });
  const context = canvas.getContext("2d");
  context.scale(scale, scale);
  canvas.draw = (colours, picked) => {
    context.clearRect(0, 0, width, height);
    Object.assign(context, { font: "10px system-ui", textAlign: "center", textBaseline: "middle", lineWidth: 2.5 });
    const all = cells();
    for (const { x, y, w, h, state, label } of all) {
      const gap = Math.min(w, h) >= 14 ? 2 : Math.min(w, h) >= 4 ? 1 : 0;
      context.fillStyle = colours[state];
      context.fillRect(x, y, w - gap, h - gap);
      if (label != null && h >= 11 && context.measureText(label).width < w - 2) {
        context.fillStyle = state === "running" ? colours.none : colours.ink;
        context.fillText(label, x + (w - gap) / 2, y + (h - gap) / 2 + 1);
      }
    }
    context.strokeStyle = colours.picked;
    for (const { x, y, w, h } of all.filter((cell) => cell.group === picked)) context.strokeRect(x, y, w - 1, h - 1);
  };
  return canvas;
}

function gridPane(shape, groups, stateOf, pick) {
  const shown = largest(groups.map((group) => group.number)) + 1;
  const wraps = shape.counts.length === 1 || shape.counts[0] > PANE.width || shown / shape.counts[0] > PANE.height;
  const columns = wraps ? Math.min(shown, 2 ** Math.ceil(Math.log2(1.4 * shown) / 2), 512) : shape.counts[0];
  const rows = Math.ceil(shown / columns);
  const size = Math.max(1, Math.floor(Math.min(PANE.width / columns, PANE.height / rows, 56)));
  const cells = () =>
    groups.map((group) => ({
      x: (group.number % columns) * size,
      y: Math.floor(group.number / columns) * size,
      w: size,
      h: size,
      state: stateOf(group),
      label: size >= 14 ? shape.name(group.number) : null,
      group,
    }));
  const note = (wraps && rows > 1 ? `, ${columns} in a row` : "") + (shown < shape.total ? `; the first ${count(shown)} are drawn` : "");
  return [`The NDRange: ${counted(shape.total, "work-group")}${note}`, pane("grid", columns * size, rows * size, cells, pick)];
}

function unitsPane(gpu, room, shape, groups, stateOf, pick) {
  // A launch that runs beside another can get later slots.
  const slots = Math.max(room, largest(groups.map((group) => group.slot)) + 1);
  const unitColumns = Math.ceil(Math.sqrt(gpu.units));
  const unitRows = Math.ceil(gpu.units / unitColumns);
  const [boxWidth, caption] = [Math.floor(Math.min(PANE.width / unitColumns, 180)), 13];
  const boxHeight = Math.max(caption + 14, Math.floor(Math.min(PANE.height / unitRows, 130)));
  const slotRows = Math.max(1, Math.round(Math.sqrt((slots * (boxHeight - caption)) / boxWidth)));
  const slotColumns = Math.ceil(slots / slotRows);
  const [w, h] = [(boxWidth - 6) / slotColumns, (boxHeight - caption - 3) / Math.ceil(slots / slotColumns)];
  const corner = (unit) => [(unit % unitColumns) * boxWidth, Math.floor(unit / unitColumns) * boxHeight];
  const slotCell = (unit, slot) => {
    const [x, y] = corner(unit);
    return { x: x + (slot % slotColumns) * w, y: y + caption + Math.floor(slot / slotColumns) * h, w, h };
  };
  const frame = range(gpu.units).flatMap((unit) => {
    const [x, y] = corner(unit);
    const label = boxWidth > 110 ? `compute unit ${unit}` : String(unit);
    const empty = range(slots).map((slot) => ({ ...slotCell(unit, slot), state: "waiting" }));
    return [{ x, y, w: boxWidth - 6, h: caption, state: "none", label }, ...empty];
  });
  const cells = () => [
    ...frame,
    ...groups
      .filter((group) => stateOf(group) === "running")
      .map((group) => ({ ...slotCell(group.unit, group.slot), state: "running", label: shape.name(group.number), group })),
  ];
  const title = `The GPU: ${counted(gpu.units, "compute unit")}, each with room for ${count(room)} of them`;
  return [title, pane("units", unitColumns * boxWidth, unitRows * boxHeight, cells, pick)];
}

function groupCard(gpu, shape, group) {
  const items = shape.items(group.number);
  const warps = Math.ceil(items / gpu.warpSize);
  const lane = (item) =>
    item < items ? html("td", {}, shape.globalId(group.number, item).join(",\n")) : html("td", { class: "idle" }, "idle");
  const row = (warp) => html("tr", {}, html("th", {}, `warp ${warp}`), range(gpu.warpSize).map((at) => lane(warp * gpu.warpSize + at)));
  const heading = html("tr", {}, html("th", {}, "lane"), range(gpu.warpSize).map((at) => html("th", {}, at)));
  return [
    html("h3", {}, `Work-group ${shape.name(group.number)} ran on compute unit ${group.unit}`),
    html(
      "p",
      { class: "muted" },
      `From cycle ${count(group.start)} to ${count(group.end)}, as ${counted(warps, "warp")} for its ` +
        `${counted(items, "work-item")}. Each cell is a lane, and shows the global id of its work-item.`,
    ),
    html("div", { class: "scroll" }, html("table", { class: "lanes" }, heading, range(Math.min(warps, MOST_LISTED_WARPS)).map(row))),
  ];
}

function themeColours(inside) {
  const probe = inside.appendChild(html("span", {}));
  const variables = { waiting: "rule", running: "accent", done: "done", none: "card", ink: "ink", picked: "bad" };
  const resolve = ([name, variable]) => {
    probe.style.color = `var(--${variable})`;
    return [name, getComputedStyle(probe).color];
  };
  const colours = Object.fromEntries(Object.entries(variables).map(resolve));
  probe.remove();
  return colours;
}

function mappingSection(gpu, stats, detail, signal) {
  const groups = detail.timeline.groups.map(([number, unit, slot, start, cycles]) => ({ number, unit, slot, start, end: start + cycles }));
  if (!groups.length) return null;
  const shape = geometry(stats, detail.offset);
  const middle = (group) => Math.floor((group.start + group.end) / 2);
  const longest = groups.reduce((a, b) => (b.end - b.start >= a.end - a.start ? b : a));
  const isUneven = stats.verdict.findings.some(({ cause }) => cause === "imbalance");
  let picked = isUneven ? longest : groups[Math.floor(groups.length / 3)];
  let [now, timer] = [middle(picked), null];

  const stateOf = (group) => (now < group.start ? "waiting" : now < group.end ? "running" : "done");
  const pick = (group) => {
    picked = group;
    card.replaceChildren(...groupCard(gpu, shape, group));
    show(stateOf(group) === "running" ? now : middle(group));
  };
  const panes = [gridPane(shape, groups, stateOf, pick), unitsPane(gpu, detail.room, shape, groups, stateOf, pick)];
  const card = html("div", { id: "group" }, groupCard(gpu, shape, picked));
  const readout = html("output", {});
  const slider = html("input", { type: "range", min: 0, max: stats.cycles, "aria-label": "Cycle", oninput: () => show(Number(slider.value)) });

  function show(cycle) {
    slider.value = now = cycle;
    const inState = (state) => count(groups.filter((group) => stateOf(group) === state).length);
    readout.value = `Cycle ${count(now)}: ${inState("running")} running, ${inState("done")} done`;
    const colours = themeColours(document.body);
    panes.forEach(([, canvas]) => canvas.draw(colours, picked));
  }

  function stop() {
    clearInterval(timer);
    [timer, play.textContent] = [null, "Play"];
  }

  function start() {
    const first = stats.cycles - stats.active_cycles;
    play.textContent = "Pause";
    show(now < stats.cycles ? Math.max(now, first) : first);
    const step = Math.ceil(stats.active_cycles / 150);
    timer = setInterval(() => (now < stats.cycles ? show(Math.min(stats.cycles, now + step)) : stop()), 50);
  }

  const play = html("button", { onclick: () => (timer ? stop() : start()) }, "Play");
  signal.addEventListener("abort", stop);
  addEventListener("themechange", () => show(now), { signal });
  show(now);
  return section(
    "mapping",
    "How work-groups map to the hardware",
    "A work-group waits until a compute unit has room for it, and stays there until it ends. Drag the slider " +
      "through the launch, and click a work-group on either side to see its warps.",
    html("div", { class: "player" }, play, slider, readout),
    legend([["var(--rule)", "not started, or a free slot"], ["var(--accent)", "running"], ["var(--done)", "done"], ["var(--bad)", "picked"]]),
    html("div", { class: "panes" }, panes.map(([title, canvas]) => html("div", {}, html("h3", {}, title), canvas))),
    card,
  );
}
