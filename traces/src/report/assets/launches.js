// The page: a list of the launches, and the views of the one that is picked.

const MOST_LISTED_LAUNCHES = 1000;

function launchViews(gpu, { stats, detail }, program, signal) {
  if (!stats.verdict) return [verdictSection(stats)];
  const always = [verdictSection(stats), sourceSection(gpu, stats, detail, program)];
  if (!detail) return [...always, html("p", { class: "muted" }, "The report had no room for this launch's other views.")];
  const pair = (...sections) => html("div", { class: "columns" }, sections);
  return [
    ...always,
    mappingSection(gpu, stats, detail, signal),
    pair(occupancySection(gpu, stats, detail), utilisationSection(detail)),
    accessSection(gpu, stats, detail, program),
    pair(trafficSection(gpu, stats), rooflineSection(gpu, stats)),
    timeSection(gpu, stats, detail),
  ].filter(Boolean);
}

function launchList(launches, pick) {
  const longest = largest(launches.map(({ stats }) => stats.ns ?? 0));
  const rows = html("tbody", {});
  const filter = html("input", { type: "search", placeholder: "Kernel name", oninput: () => list() });
  const order = html("select", { onchange: () => list() }, html("option", {}, "In order"), html("option", {}, "Longest first"));
  const note = html("span", { class: "muted" });
  let picked;

  function row(number) {
    const { stats } = launches[number];
    const problem = stats.failure ? "stopped" : stats.faults[0]?.kind;
    return pickableRow(
      { class: number === picked ? "pickable picked" : "pickable" },
      () => pick(number),
      html("td", { class: "number muted" }, number),
      html("td", {}, html("code", {}, stats.kernel)),
      html("td", {}, stats.global_size.join("×")),
      numberCell(stats.ns == null ? "" : duration(stats.ns)),
      html("td", {}, bar([{ share: ratio(stats.ns, longest) }])),
      html("td", { class: problem && "flagged" }, problem ?? words(stats.verdict?.limit ?? "")),
    );
  }

  function list(number = picked) {
    picked = number;
    const numbers = range(launches.length).filter((it) => launches[it].stats.kernel.includes(filter.value));
    if (order.selectedIndex === 1) numbers.sort((a, b) => launches[b].stats.ns - launches[a].stats.ns);
    rows.replaceChildren(...numbers.slice(0, MOST_LISTED_LAUNCHES).map(row));
    note.textContent = numbers.length > MOST_LISTED_LAUNCHES ? `The first ${count(MOST_LISTED_LAUNCHES)} of ${count(numbers.length)} are listed.` : "";
  }

  const table = html("table", {}, headings("#", "Kernel", "Work-items", "#Time", "", "Limited by"), rows);
  const controls = launches.length > 8 && html("div", { class: "player" }, filter, order, note);
  return [section("launches", "Launches", null, controls, html("div", { class: "scroll" }, table)), list];
}

function showReport() {
  const [[gpu], launches] = [readData("gpu"), readData("launch")];
  const programs = new Map(readData("program").map((program) => [program.key, program]));
  // A launch that there was no room for leaves only this mark.
  const omitted = document.querySelectorAll("wbr").length;
  const main = html("main", {});
  const [listSection, markPicked] = launchList(launches, pick);
  let shown = new AbortController();

  function pick(number) {
    shown.abort();
    shown = new AbortController();
    const launch = launches[number];
    main.replaceChildren(...launchViews(gpu, launch, programs.get(launch.detail?.program), shown.signal));
    markPicked(number);
  }

  const ns = sum(launches.map(({ stats }) => stats.ns ?? 0));
  const subtitle = `${counted(launches.length, "launch", "launches")} on ${gpu.name}` + (ns ? `, ${duration(ns)} simulated` : "");
  document.body.append(pageHeader("Warploom", subtitle + (omitted ? `; ${count(omitted)} later ones are left out` : "")));
  document.body.append(launches.length > 1 ? listSection : "", main);
  const weight = ({ stats }) => (stats.failure || stats.faults.length ? Infinity : (stats.ns ?? 0));
  if (launches.length) pick(launches.map(weight).indexOf(largest(launches.map(weight))));
}

showReport();
