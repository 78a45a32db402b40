// Occupancy, how busy each resource was, the roofline, and counters over time.

function occupancySection(gpu, stats, detail) {
  const most = 2 * Math.ceil(gpu.warpSlots / detail.warpsPerGroup);
  const isLow = stats.occupancy_percent < 50;
  const highlight = isLow ? "var(--bad)" : "var(--accent)";
  const row = ([limit, groups]) => {
    const limits = limit === stats.occupancy_limit;
    const share = Math.min(1, groups / most);
    const amount = groups > 1e6 || (limit === "local memory" && !stats.local_bytes) ? "any" : count(groups);
    return html("tr", {}, html("td", {}, limit), html("td", {}, bar([{ share, colour: limits ? highlight : "var(--done)" }])), numberCell(amount, limits && isLow));
  };
  const warps = stats.resident_groups * detail.warpsPerGroup;
  const groups =
    stats.resident_groups < detail.room
      ? `has room for ${counted(detail.room, "work-group")}, but the launch has only enough to give it ${count(stats.resident_groups)}`
      : `holds ${counted(detail.room, "work-group")}`;
  const own = stats.local_bytes > gpu.reservedLocal ? byteSize(stats.local_bytes - gpu.reservedLocal) + " of" : "no";
  const reserved = gpu.reservedLocal ? `, besides the ${byteSize(gpu.reservedLocal)} that this GPU sets aside for every work-group` : "";
  return section(
    "occupancy",
    `Occupancy: ${Math.round(stats.occupancy_percent)}%, limited by ${stats.occupancy_limit}`,
    `A compute unit ${groups}. That fills ${warps} of its ${gpu.warpSlots} warp slots; ` +
      `on average ${Math.round(stats.achieved_occupancy_percent)}% were filled. A lane takes ${counted(stats.registers, "register")}. ` +
      `A work-group takes ${own} local memory${reserved}.`,
    html("table", {}, headings("Limit", "", "#Work-groups that it allows"), detail.allowed.map(row)),
  );
}

function utilisationSection(gpu, stats, detail) {
  const used = detail.resources.filter(([, busiest]) => busiest >= 0.005).sort((a, b) => b[1] - a[1]);
  const row = ([name, busiest, mean, owner]) =>
    html(
      "tr",
      { title: reword(`The busiest ${owner}, and the mean over all`) },
      html("td", {}, name),
      html("td", {}, bar([{ share: mean }, { share: Math.max(0, busiest - mean), colour: "var(--done)" }])),
      numberCell(percent(busiest)),
      numberCell(percent(mean)),
    );
  const units = stats.compute_units_used < gpu.units ? ` The launch used ${stats.compute_units_used} of ${gpu.units} compute units.` : "";
  const help = `While the launch had work: its busiest instance, which sets the pace, and the mean over the chip.${units}`;
  return section("utilisation", "How busy each resource was", help, html("table", {}, headings("Resource", "", "#Busiest", "#Mean"), used.map(row)));
}

// The launch's main kind of arithmetic, its operations, and the GFLOP/s that the chip has for it.
function mainArithmetic(gpu, stats) {
  const precision = stats.fp64_operations > stats.fp32_operations ? "fp64" : "fp32";
  const [plain, tensor] = [stats[`${precision}_operations`], 2 * stats.tensor_multiply_adds];
  if (!(tensor > plain && stats.utilisation.tensor_core)) return [precision, plain, gpu.peak[precision]];
  // The tensor cores' peak depends on the types and shapes, so it is that of the launch's own products.
  const busyNs = (stats.utilisation.tensor_core * stats.active_cycles * stats.ns) / stats.cycles;
  return ["tensor core", tensor, tensor / busyNs];
}

function rooflineSection(gpu, stats) {
  const [precision, operations, peak] = mainArithmetic(gpu, stats);
  const bytes = stats.dram_read_bytes + stats.dram_write_bytes;
  if (!operations || !bytes) {
    return section("roofline", "Roofline", `None: the launch has no ${operations ? "DRAM traffic" : "floating-point operations"}.`);
  }
  const [intensity, achieved] = [operations / bytes, operations / stats.ns];
  const ridge = peak / gpu.peak.dram;
  const roof = (at) => Math.min(peak, at * gpu.peak.dram);
  const across = logAxis(Math.min(intensity, ridge / 10) / 1.5, 2 * Math.max(intensity, ridge), `${precision} operations for each byte of DRAM traffic`);
  const [low, high] = [across.ticks[0], across.ticks.at(-1)];
  const chart = plot([540, 250], across, logAxis(Math.min(achieved, roof(low)), 1.1 * peak, "GFLOP/s"), (at) => {
    const [[x, y], corner] = [at(intensity, achieved), at(ridge, peak)];
    return [
      polyline([low, ridge, high].map((x) => at(x, roof(x))), "var(--muted)"),
      polyline([[x, y], at(intensity, roof(intensity))], "var(--accent)", { "stroke-dasharray": "3 3", "stroke-width": 1 }),
      svg("text", { x: corner[0] - 10, y: corner[1], "text-anchor": "end" }, `${count(gpu.peak.dram)} GB/s meets ${count(peak)} GFLOP/s`),
      svg("circle", { cx: x, cy: y, r: 5, fill: "var(--accent)" }),
    ];
  });
  const side = intensity < ridge ? "DRAM bandwidth" : "arithmetic";
  const help = `The launch reaches ${brief(achieved)} GFLOP/s, ${percent(achieved / roof(intensity))} of the roof that ${side} sets.`;
  return section("roofline", "Roofline", help, chart);
}

function timeSection(gpu, stats, { timeline }) {
  const counters = gpu.counters.map(([name, unit], index) => [name, unit, timeline.counters.points.map(([cycle, values]) => [cycle, values[index]])]);
  const pipes = Object.values(timeline.pipes).map(({ number, name, capacity, points }) => [`Fill of pipe ${number}${name && ` (${name})`}`, `of ${counted(capacity, "packet")}`, points]);
  const charts = [...pipes, ...counters.filter(([, , points]) => points.some(([, value]) => value))];
  return section("time", "Over time", null, html("div", { class: "charts" }, charts.map((chart) => stepChart(...chart, stats.cycles))));
}
