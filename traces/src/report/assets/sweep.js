// The page of a sweep: speed-up against each key, the Pareto front, and every design.

const MOST_LISTED_DESIGNS = 500;
const MOST_LABELLED_DESIGNS = 16;
const PARETO_WIDTH = 620;
const SPEED_UP = "speed-up over the base";

const geometricMean = (values) => Math.exp(sum(values.map(Math.log)) / values.length);
const times = (speedUp) => (speedUp == null ? "none" : `${speedUp.toFixed(2)}×`);
const settingsOf = (sweep, design) => sweep.keys.map((key, index) => `${key} = ${design.values[index]}`).join(", ");
const dot = ([cx, cy], fill, title, r = 4) => svg("circle", { cx, cy, r, fill }, svg("title", {}, title));

function keyChart(sweep, key, position) {
  const values = sweep.values[position];
  const series = sweep.workloads.map((_, workload) =>
    values.flatMap((value) => {
      const matching = sweep.designs.filter((design) => design.values[position] === value);
      const speedUps = matching.map((design) => design.speedUps[workload]).filter(Boolean);
      return speedUps.length ? [[value, geometricMean(speedUps)]] : [];
    }),
  );
  const up = linearAxis(0, largest([1, ...series.flat().map(([, speedUp]) => speedUp)]), SPEED_UP);
  return plot([370, 240], categoryAxis(values, key), up, (at) =>
    series.map((points, workload) => {
      const colour = PALETTE[workload % PALETTE.length];
      const title = ([value, speedUp]) => `${sweep.workloads[workload]}, ${value}: ${times(speedUp)}`;
      return [polyline(points.map((point) => at(...point)), colour), points.map((point) => dot(at(...point), colour, title(point)))];
    }),
  );
}

/** A text above or below each point, on the other side if that is taken. One that has no room is left out. */
function labels(points) {
  const [placed, leftEdge] = [[], 66];
  return points.map(([[pointX, pointY], text, isAbove]) => {
    const half = 3.2 * text.length;
    const x = Math.max(leftEdge + half, Math.min(PARETO_WIDTH - half, pointX));
    const isFree = (y) => placed.every((other) => Math.abs(other.y - y) > 11 || Math.abs(other.x - x) > other.half + half);
    const y = (isAbove ? [pointY - 9, pointY + 16] : [pointY + 16, pointY - 9]).find(isFree);
    if (y == null) return null;
    placed.push({ x, y, half });
    return svg("text", { x, y, "text-anchor": "middle", class: "label" }, text);
  });
}

function paretoSection(sweep) {
  const designs = sweep.designs.filter((design) => design.mean && design.cost != null);
  if (!designs.length) return section("pareto", "Pareto front", "Give --cost a formula over the keys to see which designs are worth their price.");
  const front = designs.filter((design) => design.front).sort((a, b) => a.cost - b.cost);
  const extent = (values) => [-largest(values.map((value) => -value)), largest(values)];
  const across = linearAxis(...extent(designs.map((design) => design.cost)), `cost: ${sweep.cost}`);
  // The margin keeps labels inside, and a difference of nothing from filling the plot.
  const [slowest, fastest] = extent(designs.map((design) => design.mean));
  const margin = Math.max(0.02 * fastest, 0.05 * (fastest - slowest));
  const up = linearAxis(Math.max(0, slowest - margin), fastest + margin, SPEED_UP);
  const labelled = designs.length <= MOST_LABELLED_DESIGNS ? [...front, ...designs.filter((design) => !design.front)] : [];
  const chart = plot([PARETO_WIDTH, 340], across, up, (at) => [
    polyline(front.map((design) => at(design.cost, design.mean)), "var(--accent)"),
    designs.toSorted((a, b) => a.front - b.front).map((design) => {
      const title = `${settingsOf(sweep, design)}: ${times(design.mean)} at cost ${brief(design.cost)}`;
      return dot(at(design.cost, design.mean), design.front ? "var(--accent)" : "var(--done)", title, design.front ? 5 : 4);
    }),
    labels(labelled.map((design) => [at(design.cost, design.mean), design.values.join(" "), design.front])),
  ]);
  const row = (design) => html("tr", {}, [...design.values, brief(design.cost), times(design.mean)].map((text) => numberCell(text)));
  const table = html("table", {}, headings(...[...sweep.keys, "Cost", "Speed-up"].map((name) => `#${name}`)), front.map(row));
  const help = "No other design is both cheaper and faster than one on the line. Speed-ups are geometric means over the workloads.";
  return section("pareto", "Pareto front", help, html("div", { class: "panes" }, chart, html("div", { class: "wide" }, table)));
}

function sensitivitySection(sweep) {
  const most = largest([1e-9, ...sweep.sensitivity.map(({ doubled, halved }) => Math.max((doubled ?? 1) - 1, 1 - (halved ?? 1)))]);
  const change = (share, colour) => html("td", {}, bar([{ share: Math.max(0, share / most), colour }]));
  const row = ({ key, doubled, halved }) =>
    html("tr", {}, html("td", {}, html("code", {}, key)), numberCell(times(doubled)), change((doubled ?? 1) - 1, "var(--good)"), numberCell(times(halved)), change(1 - (halved ?? 1), "var(--bad)"));
  const table = html("table", {}, headings("Resource", "#Doubled", "Gain", "#Halved", "Loss"), sweep.sensitivity.map(row));
  return section("sensitivity", "What should this chip have more of?", "Each resource alone, as a geometric mean over the workloads.", table);
}

function designsSection(sweep) {
  const designs = sweep.designs.toSorted((a, b) => b.mean - a.mean).slice(0, MOST_LISTED_DESIGNS);
  const row = (design) =>
    html("tr", {}, [...design.values, ...design.speedUps.map(times)].map((text) => numberCell(text)), html("td", { class: "muted" }, design.error));
  const names = [...sweep.keys, ...sweep.workloads].map((name) => `#${name}`);
  const help = sweep.designs.length > designs.length && `The fastest ${designs.length}; the CSV has them all.`;
  return section("designs", "Designs, fastest first", help, html("div", { class: "wide" }, html("table", {}, headings(...names, ""), designs.map(row))));
}

function showSweep() {
  const [sweep] = readData("sweep");
  const subtitle = `${counted(sweep.designs.length, "design")} based on ${sweep.gpu}, ${counted(sweep.workloads.length, "workload")}`;
  document.body.append(pageHeader("Warploom sweep", subtitle));
  if (sweep.sensitivity.length) return document.body.append(sensitivitySection(sweep));
  const keys = section(
    "keys",
    "Speed-up for each key",
    sweep.keys.length > 1 && "Each point is the geometric mean over the values of the other keys.",
    legend(sweep.workloads.map((name, index) => [PALETTE[index % PALETTE.length], name])),
    html("div", { class: "charts" }, sweep.keys.map((key, position) => keyChart(sweep, key, position))),
  );
  document.body.append(keys, paretoSection(sweep), designsSection(sweep));
}

showSweep();
