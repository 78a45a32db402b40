// The two canvases of the mapping: the NDRange's work-groups, and the compute units.

const PANE = { width: 560, height: 380, margin: 30 };
const MOST_DRAWN_GROUPS = 1 << 15;

/**
 * A canvas of rectangles. `cells()` gives those of the moment. `view` has what the panes share:
 * `pick(group)`, `point(group)` for the one under the mouse, and `picked`.
 */
function pane(id, label, [width, height], cells, view) {
  const scale = devicePixelRatio;
  let drawn = [];
  const groupAt = ({ offsetX, offsetY, target }) => {
    const [x, y] = [offsetX, offsetY].map((at) => (at * width) / target.clientWidth);
    return drawn.findLast((it) => it.group && x >= it.x && x < it.x + it.w && y >= it.y && y < it.y + it.h)?.group;
  };
  const canvas = html("canvas", {
    id,
    role: "img",
    "aria-label": label,
    width: width * scale,
    height: height * scale,
    style: `width: ${width}px`,
    onclick: (event) => groupAt(event) && view.pick(groupAt(event)),
    onmousemove: (event) => view.point(groupAt(event)),
    onmouseleave: () => view.point(null),
  });
  const context = canvas.getContext("2d");
  context.scale(scale, scale);
  canvas.draw = (colours) => {
    context.clearRect(0, 0, width, height);
    Object.assign(context, { font: "11px system-ui", textAlign: "center", textBaseline: "middle", lineWidth: 2.5 });
    drawn = cells();
    for (const { x, y, w, h, state, label } of drawn) {
      const gap = Math.min(w, h) >= 14 ? 2 : Math.min(w, h) >= 4 ? 1 : 0;
      context.fillStyle = colours[state];
      if (state !== "none") context.fillRect(x, y, w - gap, h - gap);
      if (label != null && h >= 11 && context.measureText(label).width < w - 2) {
        context.fillStyle = ["running", "stopped"].includes(state) ? colours.none : colours.ink;
        context.fillText(label, x + (w - gap) / 2, y + (h - gap) / 2 + 1);
      }
    }
    context.strokeStyle = colours.picked;
    for (const { x, y, w, h } of drawn.filter((it) => it.group === view.picked)) context.strokeRect(x - 1, y - 1, w + 1, h + 1);
  };
  return canvas;
}

/** A large launch is drawn a page at a time: the one that has the picked work-group. */
function gridPane(shape, groups, view) {
  const { width, height } = PANE;
  const margin = groups.length > 256 ? PANE.margin : 0;
  const [room, most] = [[width - 2 * margin, height - margin / 2], Math.min(groups.length, MOST_DRAWN_GROUPS)];
  const wraps = shape.counts.length === 1 || shape.counts[0] > room[0] / 2;
  const columns = wraps ? Math.min(most, 2 ** Math.ceil(Math.log2(1.4 * most) / 2)) : shape.counts[0];
  const rows = Math.min(Math.ceil(most / columns), Math.floor(room[1] / 2));
  const size = Math.max(1, Math.floor(Math.min(room[0] / columns, room[1] / rows, 56)));
  const [left, top, perPage] = [2 * margin, margin / 2, columns * rows];

  function axes(first) {
    const every = (pixels) => 2 ** Math.max(0, Math.ceil(Math.log2(pixels / size)));
    const ticks = (all, pixels) => range(all).filter((at) => at % every(pixels) === 0);
    const text = (x, y, label) => ({ x, y, w: 2 * margin, h: 13, state: "none", label: String(label) });
    const rowName = (row) => (wraps || shape.counts.length > 2 ? shape.name(first + row * columns) : first / columns + row);
    return [
      ...ticks(columns, 40).map((column) => text(left + (column + 0.5) * size - margin, 0, column)),
      ...ticks(rows, 24).map((row) => text(0, top + (row + 0.5) * size - 6, rowName(row))),
    ];
  }

  function cells() {
    const first = view.picked.number - (view.picked.number % perPage);
    const cell = (group, index) => ({
      x: left + (index % columns) * size,
      y: top + Math.floor(index / columns) * size,
      w: size,
      h: size,
      state: view.stateOf(group),
      label: size >= 14 ? shape.name(group.number) : null,
      group,
    });
    return [...(margin ? axes(first) : []), ...groups.slice(first, first + perPage).map(cell)];
  }

  const extent = [left + columns * size + margin / 2, top + rows * size];
  const canvas = pane("grid", "The work-groups; arrow keys pick one", extent, cells, view);
  const onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns, PageUp: -perPage, PageDown: perPage }[event.key];
    if (!step) return;
    event.preventDefault();
    view.pick(groups[view.picked.number + step] ?? view.picked);
  };
  const note = (wraps && rows > 1 ? `, ${columns} in a row` : "") + (perPage < groups.length ? `, ${count(perPage)} at a time` : "");
  return [`The NDRange: ${counted(shape.total, "work-group")}${note}`, fill(canvas, { tabindex: 0, onkeydown }, [])];
}

function unitsPane(gpu, room, shape, groups, view) {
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
    const label = boxWidth > 110 ? reword(`compute unit ${unit}`) : String(unit);
    const empty = range(slots).map((slot) => ({ ...slotCell(unit, slot), state: "waiting" }));
    return [{ x, y, w: boxWidth - 6, h: caption, state: "none", label }, ...empty];
  });
  const cell = (group) => ({ ...slotCell(group.unit, group.slot), state: view.stateOf(group), label: shape.name(group.number), group });
  const cells = () => [...frame, ...groups.filter((group) => ["running", "stopped"].includes(view.stateOf(group))).map(cell)];
  const title = `The GPU: ${counted(gpu.units, "compute unit")}, each with room for ${count(room)} of them`;
  return [title, pane("units", "The compute units", [unitColumns * boxWidth, unitRows * boxHeight], cells, view)];
}

function themeColours(inside) {
  const probe = inside.appendChild(html("span", {}));
  const variables = { waiting: "rule", running: "accent", done: "done", stopped: "bad", none: "card", ink: "ink", picked: "picked" };
  const resolve = ([name, variable]) => {
    probe.style.color = `var(--${variable})`;
    return [name, getComputedStyle(probe).color];
  };
  const colours = Object.fromEntries(Object.entries(variables).map(resolve));
  probe.remove();
  return colours;
}
