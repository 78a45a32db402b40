// Lanes drawn to banks and to sectors, and the traffic through the memory levels.

const DIAGRAM_WIDTH = 1160;

/** Lanes in a row above targets, and a line for each [lane, target]. A target is {label, note, flagged}. */
function wiring(gpu, [targetName, noteName], lanes, targets, links) {
  const left = 62;
  const width = Math.min(DIAGRAM_WIDTH, left + 64 * Math.max(gpu.warpSize, targets.length));
  const centre = (index, all) => left + ((index + 0.5) * (width - left)) / all;
  const text = (x, y, content, more) => svg("text", { x, y, "text-anchor": "middle", ...more }, content);
  const box = (index, all, y, label, colour, title) => {
    const [x, w] = [centre(index, all), Math.min(54, (width - left) / all - 2)];
    const fill = `color-mix(in srgb, ${colour} 25%, transparent)`;
    return [
      svg("rect", { x: x - w / 2, y, width: w, height: 22, rx: 3, fill }, title && svg("title", {}, title)),
      w > 6.2 * String(label).length && text(x, y + 15, label, { class: "strong", "pointer-events": "none" }),
    ];
  };
  const colourOf = (target) => (target.flagged ? "var(--bad)" : target.note ? "var(--good)" : "var(--done)");
  const line = ([lane, target]) =>
    polyline([[centre(lane, gpu.warpSize), 24], [centre(target, targets.length), 104]], colourOf(targets[target]), { "stroke-width": 1.2, opacity: 0.75 });
  return svg(
    "svg",
    { viewBox: `0 0 ${width} 146`, width, height: 146, role: "img" },
    [["lane", 17], [targetName, 119], [noteName, 141]].map(([name, y]) => svg("text", { x: 0, y }, name)),
    links.map(line),
    range(gpu.warpSize).map((lane) => box(lane, gpu.warpSize, 2, lane, lanes.includes(lane) ? "var(--accent)" : "var(--done)")),
    targets.map((target, index) => [
      box(index, targets.length, 104, target.label, colourOf(target), target.title),
      target.note > 0 && text(centre(index, targets.length), 141, target.note),
    ]),
  );
}

function bankDiagram(gpu, access) {
  const wordsOf = range(gpu.banks).map(() => new Set());
  const links = access.lanes.flatMap((lane, index) =>
    access.banks[index].map((bank, word) => {
      wordsOf[bank].add(Math.floor(access.addresses[index] / gpu.bankWidth) + word);
      return [lane, bank];
    }),
  );
  const targets = wordsOf.map(({ size }, bank) => ({ label: bank, note: size, flagged: size > access.ideal }));
  return wiring(gpu, ["bank", "words"], access.lanes, targets, links);
}

function sectorDiagram(gpu, access) {
  const bytesOf = new Map();
  const touched = access.lanes.flatMap((lane, index) => {
    const bytes = range(access.bytes).map((byte) => access.addresses[index] + byte);
    const sectors = bytes.map((byte) => Math.floor(byte / gpu.sector));
    sectors.forEach((sector, at) => bytesOf.set(sector, (bytesOf.get(sector) ?? new Set()).add(bytes[at])));
    return [...new Set(sectors)].map((sector) => [lane, sector]);
  });
  const sectors = [...bytesOf.keys()].sort((a, b) => a - b);
  const targets = sectors.map((sector) => ({
    label: sector - sectors[0],
    title: `${count((sector - sectors[0]) * gpu.sector)} bytes from the lowest sector`,
    note: bytesOf.get(sector).size,
    flagged: access.cost > access.ideal && bytesOf.get(sector).size < gpu.sector,
  }));
  const links = touched.map(([lane, sector]) => [lane, sectors.indexOf(sector)]);
  return wiring(gpu, ["sector", "bytes used"], access.lanes, targets, links);
}

function accessSection(gpu, stats, detail, program) {
  function worst(title, access, units, help, diagram) {
    if (!access) return html("p", { class: "muted" }, `The launch has no ${title} access.`);
    const [instruction, file, line] = program.instructions[access.inst];
    const source = stats.lines.find((it) => it.file === file && it.line === line)?.text;
    const verdict = access.cost > access.ideal ? `, where ${count(access.ideal)} would do` : ", the fewest possible";
    return [
      html("h3", {}, `The worst ${title} access takes ${counted(access.cost, ...units)}${verdict}`),
      html("pre", { title: instruction }, line ? `${file}:${line}  ${source}` : instruction),
      html("p", { class: "muted" }, help),
      diagram(gpu, access),
    ];
  }
  const banks = "A bank gives one word in each pass, so lanes that want different words of one bank take turns.";
  const sectors = `Memory moves whole sectors of ${gpu.sector} bytes, however little of one is used.`;
  return section(
    "accesses",
    "Lanes, banks and sectors",
    null,
    worst("local", detail.local, ["pass", "passes"], banks, bankDiagram),
    worst("global", detail.global, ["sector"], sectors, sectorDiagram),
  );
}

function trafficSection(gpu, stats) {
  const sectors = (count) => count * gpu.sector;
  const levels = [
    ["Warps and L1", sectors(stats.global_load_sectors), sectors(stats.global_store_sectors + stats.global_atomic_sectors), ratio(stats.l1_load_hit_sectors, stats.global_load_sectors)],
    ["L1 and L2", sectors(stats.l2_read_sectors), sectors(stats.l2_write_sectors), ratio(stats.l2_read_hit_sectors, stats.l2_read_sectors)],
    ["L2 and DRAM", stats.dram_read_bytes, stats.dram_write_bytes],
  ];
  const most = largest(levels.map(([, read, written]) => read + written));
  const row = ([name, read, written, hits]) =>
    html(
      "tr",
      {},
      html("td", {}, name),
      html("td", {}, bar([{ share: ratio(read, most), colour: PALETTE[0] }, { share: ratio(written, most), colour: PALETTE[1] }])),
      [byteSize(read), byteSize(written), hits == null || !read ? "" : percent(hits)].map((text) => numberCell(text)),
    );
  return section(
    "traffic",
    "Traffic through the memory levels",
    "A hit spares the next level a read. Writes that are still in the L2 at the end have not reached DRAM." +
      (stats.private_accesses ? " The first row is for global memory alone, and the others have private memory too." : ""),
    html("table", {}, headings("Between", "", "#Read", "#Written", "#Hits"), levels.map(row)),
    legend([[PALETTE[0], "read"], [PALETTE[1], "written"]]),
  );
}
