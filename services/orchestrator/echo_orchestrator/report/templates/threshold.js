
// The threshold control. It counts as a rescore does: an answer passes at or over the threshold.
const FATES = [
  ["Right answers kept", (one, passes) => one.right && passes],
  ["Right answers lost", (one, passes) => one.right && !passes],
  ["Wrong answers passed", (one, passes) => !one.right && passes],
  ["Wrong answers stopped", (one, passes) => !one.right && !passes],
];

// The slider stops at each score, since nothing changes between two. No run takes a threshold of 0.
function readScores(cases, option) {
  const name = option.value;
  const all = cases
    .filter((entry) => Object.hasOwn(entry.scores, name))
    .map((entry) => {
      const [right, score, accepted, byRule] = entry.scores[name];
      return { ...entry, name, right, score, accepted, byRule };
    });
  const scored = all.filter((one) => one.score !== null);
  const planned = Number(option.dataset.threshold);
  const own = planned || scored.reduce((low, o) => (o.accepted && o.score && o.score < low ? o.score : low), 1);
  const stops = [...new Set([own, 1, ...scored.map((one) => one.score)])].filter(Boolean);
  let said = `The run's own threshold is ${own}.`;
  if (!planned) said = `The run used ${name}'s own verdicts, which are those of a threshold of ${own}.`;
  if (scored.some((one) => one.accepted !== one.score >= own)) {
    said = `The run used ${name}'s own verdicts, which no single threshold gives.`;
  }
  return { all, own, said, stops: stops.sort((a, b) => a - b) };
}

// The verifier's own verdict, and the extract that it cites, come before the rest of the case.
function renderAnswer(content, { name, score }) {
  const blocks = blocksOf(content);
  const verdict = blocks.find((block) => block.verifier === name);
  const cited = blocks.filter((block) => block.label === verdict.cites);
  const lead = {
    heading: "Its verdict in the run, and what that cites",
    blocks: [verdict, ...cited.map((block) => ({ ...block, mark: verdict.mark }))],
  };
  return renderCase(
    { ...content, sections: [lead, ...content.sections] },
    element("span", "answer", `Answer: ${content.answer ?? ""}`),
    element("span", "note", `${score === null ? "No score" : `Score ${score}`} · ${content.subtitle.split(" · ", 2).join(" · ")}`),
  );
}

function addThreshold(cases) {
  const [menu, slider] = [byId("verifier"), byId("slider")];
  const scoredCases = cases.filter((entry) => Object.keys(entry.scores).length);
  const narrows = ([name, values]) => ["Model", "Bank"].includes(name) && values.size > 1;
  const fitting = addFilters(menu.closest(".filters"), scoredCases, narrows);
  const list = pagedList(byId("answers"), 5, renderAnswer);
  const rows = [
    ...FATES.map(([label, fits]) => [label, (one, passes) => one.score !== null && fits(one, passes)]),
    ["Among these, decided by a rule at any threshold", (one) => one.byRule],
    ["Not among these: the verifier failed", (one) => one.score === null],
  ];
  const cells = rows.flatMap(([label, fits], n) => {
    const row = byId("tally").tBodies[0].insertRow();
    row.append(Object.assign(element("th", "", label), { scope: "row" }));
    return [false, true].map((moved) => {
      const button = element("button");
      row.append(element("td", "figure", button));
      return { label, fits, moved, button, row, optional: n >= FATES.length };
    });
  });
  let chosen = cells[3];
  let scores;

  function update() {
    const threshold = scores.stops[slider.value];
    byId("level").textContent = slider.ariaValueText = threshold;
    const answers = scores.all.filter(fitting());
    for (const cell of cells) {
      const passes = (one) => (cell.moved ? one.score >= threshold : one.accepted);
      const found = answers.filter((one) => cell.fits(one, passes(one)));
      const caption = `${cell.label}, ${cell.moved ? `at ${threshold}` : "in the run"}: `;
      cell.button.textContent = found.length.toLocaleString("en");
      cell.button.ariaLabel = caption + found.length;
      cell.button.ariaPressed = cell === chosen;
      cell.row.hidden = cell.optional && !found.length;
      const nearest = (a, b) => Math.abs(a.score - threshold) - Math.abs(b.score - threshold);
      if (cell === chosen) list(found.sort(nearest), caption);
    }
  }

  function reset() {
    scores = readScores(scoredCases, menu.selectedOptions[0]);
    slider.max = scores.stops.length - 1;
    slider.value = scores.stops.indexOf(scores.own);
    byId("own").textContent = scores.said;
    update();
  }

  for (const cell of cells) {
    cell.button.addEventListener("click", () => {
      chosen = cell;
      update();
      byId("answers").querySelector(".count").focus();
    });
  }
  byId("threshold").addEventListener("input", ({ target }) => (target === menu ? reset : update)());
  byId("reset").addEventListener("click", reset);
  reset();
}
