// The page: a list of the launches, and the views of the one that is picked.

const MOST_LISTED_LAUNCHES = 1000;

function launchViews(gpu, { stats, detail }, program, signal) {
  if (!stats.verdict) return [verdictSection(stats)];
  const always = [verdictSection(stats), experimentsSection(stats), sourceSection(gpu, stats, detail, program)].filter(Boolean);
  if (!detail) return [...always, html("p", { class: "muted" }, "The report had no room for this launch's other views.")];
  const pair = (...sections) => html("div", { class: "columns" }, sections);
  // Rates and shares of a launch that never ended would pass for results.
  if (stats.failure) return [...always, mappingSection(gpu, stats, detail, signal), timeSection(gpu, stats, detail)].filter(Boolean);
  return [
    ...always,
    mappingSection(gpu, stats, detail, signal),
    pair(occupancySection(gpu, stats, detail), utilisationSection(gpu, stats, detail)),
    accessSection(gpu, stats, detail, program),
    pair(trafficSection(gpu, stats), rooflineSection(gpu, stats)),
    energySection(gpu, stats),
    timeSection(gpu, stats, detail),
  ].filter(Boolean);
}

function launchList(launches, pick) {
  const timeOf = (stats) => (stats.failure ? 0 : (stats.ns ?? 0));
  const longest = largest(launches.map(({ stats }) => timeOf(stats)));
  const rows = html("tbody", {});
  const filter = html("input", { type: "search", placeholder: "Kernel name", "aria-label": "Kernel name", oninput: () => list() });
  const order = html("select", { "aria-label": "Order", onchange: () => list() }, html("option", {}, "In order"), html("option", {}, "Longest first"));
  const note = html("span", { class: "muted" });
  let picked;

  function row(number) {
    const { stats } = launches[number];
    const problem = stats.failure ? "stopped" : stats.faults[0]?.kind;
    return pickableRow(
      { "data-launch": number },
      () => pick(number),
      html("td", { class: "number muted" }, number),
      html("td", { class: "name", title: stats.kernel }, html("code", {}, stats.kernel), stats.label && ` ${stats.label}`),
      html("td", { class: "optional" }, stats.global_size.join("×")),
      numberCell(timeOf(stats) ? duration(stats.ns) : ""),
      html("td", { class: "optional" }, bar([{ share: ratio(timeOf(stats), longest) }])),
      html("td", { class: problem && "flagged" }, problem ?? words(stats.verdict?.limit ?? "")),
    );
  }

  function list() {
    const wanted = filter.value.trim().toLowerCase();
    const numbers = range(launches.length).filter((it) => launches[it].stats.kernel.toLowerCase().includes(wanted));
    if (order.selectedIndex === 1) numbers.sort((a, b) => launches[b].stats.ns - launches[a].stats.ns);
    const first = Math.max(0, Math.min(numbers.indexOf(picked) - MOST_LISTED_LAUNCHES / 2, numbers.length - MOST_LISTED_LAUNCHES));
    const listed = numbers.slice(first, first + MOST_LISTED_LAUNCHES);
    rows.replaceChildren(...listed.map(row));
    note.textContent = listed.length < numbers.length ? `${count(listed.length)} of ${count(numbers.length)} are listed, round the chosen one.` : "";
    highlight();
  }

  function highlight() {
    for (const row of rows.children) {
      if (!row.classList.toggle("picked", Number(row.dataset.launch) === picked)) continue;
      const isHidden = row.offsetTop < box.scrollTop + row.offsetHeight || row.offsetTop + row.offsetHeight > box.scrollTop + box.clientHeight;
      if (isHidden) box.scrollTop = row.offsetTop - box.clientHeight / 2;
    }
  }

  // The rows stay as they are if they can, so that the keyboard's focus does too.
  function mark(number) {
    picked = number;
    if (rows.querySelector(`[data-launch="${number}"]`)) highlight();
    else list();
  }

  const box = html("div", { class: "scroll" }, html("table", {}, headings("#", "Kernel", "Work-items", "#Time", "", "Limited by"), rows));
  const controls = launches.length > 8 && html("div", { class: "player" }, filter, order, note);
  return [section("launches", "Launches", null, controls, box), mark];
}

/** The time in which any launch ran, as the summary has it. Each process has a clock of its own. */
function busyTime(launches) {
  const until = new Map();
  const alone = ({ process, start_ns: start, ns }) => {
    const shared = (until.get(process) ?? 0) - start;
    until.set(process, start + Math.max(shared, ns));
    return shared > 1 ? Math.max(0, ns - shared) : ns;
  };
  return sum(launches.map(({ stats }) => stats).sort((a, b) => a.start_ns - b.start_ns).map(alone));
}

function showReport() {
  const [[gpu], launches] = [readData("gpu"), readData("launch")];
  const programs = new Map(readData("program").map((program) => [program.key, program]));
  // A launch that there was no room for leaves only this mark.
  const omitted = document.querySelectorAll("wbr").length;
  const main = html("main", {});
  vocabulary = gpu.words[launches[0]?.stats.language] ?? [];
  const [listSection, markPicked] = launchList(launches, pick);
  let shown = new AbortController();

  function pick(number) {
    shown.abort();
    shown = new AbortController();
    const launch = launches[number];
    vocabulary = gpu.words[launch.stats.language] ?? [];
    main.replaceChildren(...launchViews(gpu, launch, programs.get(launch.detail?.program), shown.signal));
    markPicked(number);
    // A reload, or a link, opens the same launch.
    if (launches.length > 1) history.replaceState(null, "", `#launch=${number}`);
  }

  const [ns, stopped] = [busyTime(launches), launches.filter(({ stats }) => stats.failure).length];
  const faults = sum(launches.flatMap(({ stats }) => stats.faults.map((fault) => fault.count)));
  const facts = [
    `${counted(launches.length, "launch", "launches")} on ${designName(gpu.name, readData("overrides").flat())}`,
    faults && counted(faults, "fault"),
    stopped && `${count(stopped)} stopped`,
    ns && `${duration(ns)} simulated`,
    omitted && `${count(omitted)} later ones are left out`,
  ];
  fill(document.body, {}, [
    pageHeader("Warploom", facts.filter(Boolean).join("; ")),
    problemsSection(),
    launches.length > 1 && listSection,
    !launches.length && section("empty", "No kernel was launched", "The program ended, or failed, before any launch had finished."),
    main,
  ]);
  // A launch that only waits for another does not explain the time.
  const waits = (stats) => ["empty_pipe", "full_pipe", "shared"].includes(stats.verdict?.limit);
  const weight = ({ stats }) => (stats.failure || stats.faults.length ? Infinity : waits(stats) ? 0 : (stats.ns ?? 0));
  const linked = Number(location.hash.match(/^#launch=(\d+)$/)?.[1]);
  if (launches.length) pick(launches[linked] ? linked : launches.map(weight).indexOf(largest(launches.map(weight))));
}

showReport();
