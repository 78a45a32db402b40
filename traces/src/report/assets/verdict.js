// The top of a launch's page: its time, its limit, its faults, and what to change.

function verdictSection(stats) {
  const items = stats.global_size.join("×");
  const shape = items === "1" ? "1 work-item" : `${items} work-items in work-groups of ${stats.group_size.join("×")}`;
  const problems = [stats.failure, ...stats.faults.map((fault) => fault.message)].filter(Boolean);
  const faults = problems.map((text) => html("pre", { class: "fault" }, text));
  if (!stats.verdict) {
    const instructions = counted(stats.warp_instructions, "warp instruction");
    const note = html("p", {}, `It ${stats.failure ? "was stopped after" : "ran"} ${instructions} in functional mode, which models no time.`);
    return section("verdict", stats.kernel, shape, note, faults);
  }
  const [headline, aside] = stats.failure ? ["Stopped", "after "] : [duration(stats.ns), ""];
  const time = html("span", { class: stats.failure ? "time flagged" : "time" }, headline);
  const findings = stats.verdict.findings.map((finding) => findingCard(stats, finding));
  const remark = stats.faults.length
    ? "Mend the faults first: the results may be wrong, and the time may change."
    : !stats.failure && !findings.length && "Nothing to fix: no line or setting wastes a tenth of the time.";
  return section(
    "verdict",
    stats.kernel,
    shape,
    html("div", {}, time, html("span", { class: "muted" }, aside + counted(stats.cycles, "cycle"))),
    html("p", { class: "limit" }, stats.verdict.text),
    faults,
    remark && html("p", { class: "muted" }, remark),
    findings.length > 0 && html("div", { class: "findings" }, findings),
  );
}

function findingCard(stats, { cause, file, line, cycles_at_stake: stake, text }) {
  const source = line && stats.lines.find((it) => it.file === file && it.line === line);
  const onclick = (event) => {
    event.preventDefault();
    revealLine(file, line);
  };
  return html(
    "div",
    { class: "finding" },
    html("strong", {}, words(cause).replace(/^./, (first) => first.toUpperCase())),
    html("span", { class: "muted" }, ` about ${brief(stake)} cycles at stake (${percent(stake / stats.cycles)})`),
    source && html("p", {}, html("a", { href: "#source", onclick }, `${file}:${line}`)),
    source && html("pre", {}, source.text),
    html("p", {}, text),
  );
}
