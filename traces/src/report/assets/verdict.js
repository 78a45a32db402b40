// The top of a launch's page: its time, its limit, its faults, and what to change.

const CAUSE_NAMES = { l1_thrashing: "L1 thrashing", l2_thrashing: "L2 thrashing" };

/** What went wrong outside the launches, such as a buffer that does not hold what was expected. */
function problemsSection() {
  const problems = readData("problem");
  return problems.length > 0 && section("problems", "The run failed its checks", null, problems.map(({ message }) => html("pre", { class: "fault" }, message)));
}

/** It breaks between changes, and within one only if that is wider than the page. */
function setOption(changes) {
  const change = (text, index) => html("span", { class: "change verbatim" }, index + 1 < changes.length ? `${text},` : text);
  return html("code", {}, "--set ", changes.map(change));
}

function faultCard(stats, { message, file, line }) {
  const isListed = stats.lines?.some((it) => it.file === file && it.line === line);
  return html("div", { class: "fault" }, html("pre", {}, message), line && isListed && lineLink(file, line, `Go to line ${line}`));
}

function verdictSection(stats) {
  const items = stats.global_size.join("×");
  const shape = items === "1" ? "1 work-item" : `${items} work-items in work-groups of ${stats.group_size.join("×")}`;
  const faults = [stats.failure && { message: stats.failure }, ...stats.faults].filter(Boolean).map((fault) => faultCard(stats, fault));
  if (!stats.verdict) {
    const instructions = counted(stats.warp_instructions, "warp instruction");
    const note = html("p", {}, `It ${stats.failure ? "was stopped after" : "ran"} ${instructions} in functional mode, which models no time.`);
    return section("verdict", stats.kernel, shape, note, faults);
  }
  const [headline, aside] = stats.failure ? ["Stopped", "after "] : [duration(stats.ns), ""];
  const time = html("span", { class: stats.failure ? "time flagged" : "time" }, headline);
  const findings = stats.verdict.findings.map((finding) => findingCard(stats, finding));
  const problems = readData("problem");
  const remark = stats.faults.length || problems.some(({ kind }) => kind !== "budget")
    ? "Mend the faults first: the results may be wrong, and the time may change."
    : !stats.failure && !findings.length && !problems.length && "Nothing to fix: no line or setting wastes a tenth of the time.";
  return section(
    "verdict",
    stats.kernel,
    shape,
    html("div", {}, time, html("span", { class: "muted" }, aside + counted(stats.cycles, "cycle"))),
    stats.estimate && estimateNote(stats.estimate),
    html("p", { class: "limit verbatim" }, stats.verdict.text),
    stats.verdict.relief.length > 0 && html("p", { class: "muted" }, "A GPU with less of that limit: ", setOption(stats.verdict.relief)),
    stats.verdict.notes.map((note) => html("p", { class: "note verbatim" }, note)),
    faults,
    remark && html("p", { class: "muted" }, remark),
    findings.length > 0 && html("div", { class: "findings" }, findings),
  );
}

function estimateNote({ timed_share: timed, margin }) {
  const source = timed ? `${(100 * timed).toFixed(1)}% of it was timed, and the pictures show only that` : "it repeats launches that were timed";
  return html("p", { class: "note" }, `This is an estimate, within ${(100 * margin).toFixed(1)}%: ${source}.`);
}

function findingCard(stats, { cause, file, line, cycles_at_stake: stake, text }) {
  const source = line && stats.lines.find((it) => it.file === file && it.line === line);
  return html(
    "div",
    { class: "finding" },
    html("strong", {}, CAUSE_NAMES[cause] ?? words(cause).replace(/^./, (first) => first.toUpperCase())),
    html("span", { class: "muted" }, ` about ${brief(stake)} cycles at stake (${percent(stake / stats.cycles)})`),
    source && html("p", {}, lineLink(file, line, `${file}:${line}`)),
    source && html("pre", {}, source.text),
    html("p", { class: "verbatim" }, text),
  );
}
