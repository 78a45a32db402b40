// What `warploom explain` measured for a kernel.

/** Any small change to a design moves a launch by about this much. */
const NOISE = 0.02;

function experimentsSection(stats) {
  const kernel = readData("experiments").flat().find(({ name }) => name === stats.kernel);
  if (!kernel) return null;
  const row = ({ name, overrides, line, time, gain, active_gain: activeGain }) =>
    html(
      "tr",
      {},
      numberCell(time.Ok ? percent(gain) : ""),
      numberCell(time.Ok ? percent(activeGain) : ""),
      html("td", {}, time.Ok ? bar([{ share: Math.max(0, gain), colour: overrides ? "var(--accent)" : "var(--good)" }]) : "no result"),
      html("td", { class: "verbatim" }, line ? lineLink(...line, name) : name, html("div", { class: "muted" }, time.Err ?? (overrides && setOption(overrides.split(","))))),
    );
  const table = (trials) => html("table", {}, headings("#Gain", "#Active", "", "Experiment"), html("tbody", {}, trials.map(row)));
  const isNotable = (trial) => !trial.overrides || trial.time.Err || Math.max(trial.gain, trial.active_gain) >= NOISE;
  const others = kernel.trials.filter((trial) => !isNotable(trial));
  return section(
    "experiments",
    "What each change gained",
    `The program ran again with one change each time. A gain is the share that it saved of this kernel's ${counted(kernel.time.cycles, "cycle")} ` +
      `in ${counted(kernel.time.launches, "launch", "launches")}. Active cycles leave out the cost of launching.`,
    legend([["var(--good)", "a change to the kernel"], ["var(--accent)", "a change to the GPU"]]),
    table(kernel.trials.filter(isNotable)),
    others.length > 0 && html("details", {}, html("summary", {}, `${counted(others.length, "other experiment")} gained less than ${percent(NOISE)}`), table(others)),
  );
}
