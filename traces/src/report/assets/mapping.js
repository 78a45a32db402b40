// The NDRange's work-groups beside the compute units that ran them, at any cycle.

const MOST_LISTED_WARPS = 64;

/** How a launch divides into work-groups and work-items. */
function geometry(stats, offset) {
  const axes = stats.global_size.length;
  const counts = stats.global_size.map((size, axis) => Math.ceil(size / stats.group_size[axis]));
  const product = (sizes) => sizes.reduce((all, size) => all * size, 1);
  const position = (linear, sizes) => sizes.map((size, axis) => Math.floor(linear / product(sizes.slice(0, axis))) % size);
  const localSize = (group) =>
    position(group, counts).map((at, axis) => Math.min(stats.group_size[axis], stats.global_size[axis] - at * stats.group_size[axis]));
  const linear = (id) => sum(id.map((at, axis) => at * product(counts.slice(0, axis))));
  return {
    counts,
    total: product(counts),
    name: (group) => (axes > 1 ? `(${position(group, counts).join(", ")})` : String(group)),
    /** The number of the work-group with this id, if there is one. */
    number: (id) => (id.length === axes && id.every((at, axis) => at < counts[axis]) ? linear(id) : null),
    items: (group) => product(localSize(group)),
    globalId: (group, item) =>
      position(item, localSize(group)).map((at, axis) => offset[axis] + position(group, counts)[axis] * stats.group_size[axis] + at),
  };
}

/** The page has four numbers for each, and each start as the difference from the one before. */
function readGroups({ timeline, stoppedAt }) {
  let start = 0;
  return range(timeline.groups.length / 4).map((number) => {
    const [unit, slot, later, cycles] = timeline.groups.slice(4 * number, 4 * number + 4);
    start += later;
    return { number, unit, slot, start, end: start + cycles, isStopped: stoppedAt != null && start + cycles >= stoppedAt };
  });
}

/** How many lanes fit side by side, as a power of two. */
function lanesAcross(gpu, longestText) {
  // In pixels, as the style sheet has `.lanes`.
  const [margins, character, padding] = [140, 6.7, 5];
  const characters = Math.max("idle".length, ...longestText.split("\n").map((it) => it.length));
  const fitting = (document.body.offsetWidth - margins) / (character * characters + padding);
  return Math.min(gpu.warpSize, 2 ** Math.floor(Math.log2(Math.max(1, fitting))));
}

function groupCard(gpu, shape, group) {
  const items = shape.items(group.number);
  const warps = Math.ceil(items / gpu.warpSize);
  const id = (item) => shape.globalId(group.number, item).join(",\n");
  const lane = (item) => (item < items ? html("td", {}, id(item)) : html("td", { class: "idle" }, "idle"));
  const across = lanesAcross(gpu, id(items - 1));
  const block = (first) => {
    const lanes = range(Math.min(across, gpu.warpSize - first)).map((at) => first + at);
    const row = (warp) => html("tr", {}, html("th", {}, `warp ${warp}`), lanes.map((at) => lane(warp * gpu.warpSize + at)));
    return [html("tr", {}, html("th", {}, "lane"), lanes.map((at) => html("th", {}, at))), range(Math.min(warps, MOST_LISTED_WARPS)).map(row)];
  };
  const blocks = range(Math.ceil(gpu.warpSize / across)).map((number) => block(number * across));
  const [fate, until] = group.isStopped ? ["never ended", "until it was stopped"] : ["ran", `to ${count(group.end)}`];
  return [
    html("h3", { class: group.isStopped && "flagged" }, `Work-group ${shape.name(group.number)} ${fate} on compute unit ${group.unit}`),
    html(
      "p",
      { class: "muted" },
      `From cycle ${count(group.start)} ${until}, as ${counted(warps, "warp")} for its ` +
        `${counted(items, "work-item")}. Each cell is a lane, and shows the global id of its work-item.`,
    ),
    scrolling("The lanes", html("table", { class: "lanes" }, blocks)),
  ];
}

function groupFinder(shape, groups, pick) {
  const note = html("span", { class: "flagged", role: "status" });
  const oninput = () => {
    const id = (field.value.match(/\d+/g) ?? []).map(Number);
    const number = shape.number(id);
    if (groups[number]) pick(groups[number]);
    const problem = number == null ? `The ids go up to ${shape.name(shape.total - 1)}.` : "The report does not have that one.";
    note.textContent = groups[number] || id.length < shape.counts.length ? "" : reword(problem);
  };
  const field = html("input", { type: "search", size: 12, placeholder: shape.counts.map(() => 0).join(", "), oninput });
  return [html("label", {}, "Work-group ", field), note];
}

/** A slider with a button that moves it from `first` to `last`. */
function cyclePlayer(first, last, show, signal) {
  let timer = null;
  const slider = html("input", { type: "range", min: 0, max: last, "aria-label": "Cycle", oninput: () => show(Number(slider.value)) });
  const stop = () => {
    clearInterval(timer);
    [timer, button.textContent] = [null, "Play"];
  };
  const advance = () => (slider.valueAsNumber < last ? show(Math.min(last, slider.valueAsNumber + Math.ceil((last - first) / 150))) : stop());
  const start = () => {
    button.textContent = "Pause";
    show(slider.valueAsNumber < last ? Math.max(slider.valueAsNumber, first) : first);
    timer = setInterval(advance, 50);
  };
  const button = html("button", { onclick: () => (timer ? stop() : start()) }, "Play");
  signal.addEventListener("abort", stop);
  return [button, slider];
}

function mappingSection(gpu, stats, detail, signal) {
  const groups = readGroups(detail);
  if (!groups.length) return null;
  const shape = geometry(stats, detail.offset);
  // Once later work-groups start, a picture without them would show an idle GPU.
  const isPartial = groups.length < shape.total && !stats.failure;
  const last = isPartial ? groups.at(-1).start : stats.cycles;
  const middle = (group) => Math.min(last, Math.floor((group.start + group.end) / 2));
  const longest = groups.reduce((a, b) => (b.end - b.start >= a.end - a.start ? b : a));
  const isUneven = stats.verdict.findings.some(({ cause }) => cause === "imbalance");
  const stuck = groups.find((group) => group.isStopped);

  const view = {
    picked: stuck ?? (isUneven ? longest : groups[Math.floor(groups.length / 3)]),
    now: 0,
    stateOf: (group) => (view.now < group.start ? "waiting" : view.now < group.end ? "running" : group.isStopped ? "stopped" : "done"),
    point: (group) => (pointed.value = group ? reword(`${shape.name(group.number)} on compute unit ${group.unit}`) : ""),
    pick(group) {
      view.picked = group;
      card.replaceChildren(...groupCard(gpu, shape, group));
      show(group.isStopped ? last : view.stateOf(group) === "running" ? view.now : middle(group));
    },
  };
  const panes = [gridPane(shape, groups, view), unitsPane(gpu, detail.room, shape, groups, view)];
  const [card, readout, pointed] = [html("div", { id: "group" }), html("output", { class: "readout" }), html("output", { class: "muted" })];
  const [play, slider] = cyclePlayer(stats.cycles - stats.active_cycles, last, show, signal);

  function show(cycle) {
    slider.value = view.now = cycle;
    const inState = (state) => count(groups.filter((group) => view.stateOf(group) === state).length);
    readout.value = `Cycle ${count(cycle)}: ${inState("running")} running, ${inState("done")} done${stuck ? `, ${inState("stopped")} stopped` : ""}`;
    const colours = themeColours(document.body);
    panes.forEach(([, canvas]) => canvas.draw(colours));
  }

  addEventListener("themechange", () => show(view.now), { signal });
  view.pick(view.picked);
  const states = [["rule", "not started, or a free slot"], ["accent", "running"], ["done", "done"], stuck && ["bad", "stopped"], ["picked", "picked"]];
  return section(
    "mapping",
    "How work-groups map to the hardware",
    "A work-group waits until a compute unit has room for it, and stays there until it ends. Drag the slider " +
      "through the launch. Click a work-group on either side, or type its id, to see its warps." +
      (isPartial ? ` The report has the first ${count(groups.length)}, so the slider ends at cycle ${count(last)} of ${count(stats.cycles)}.` : ""),
    html("div", { class: "player" }, play, slider, readout),
    html("div", { class: "player" }, groupFinder(shape, groups, view.pick), pointed),
    legend(states.filter(Boolean).map(([colour, text]) => [`var(--${colour})`, text])),
    html("div", { class: "panes" }, panes.map(([title, canvas]) => html("div", {}, html("h3", {}, title), canvas))),
    card,
  );
}
