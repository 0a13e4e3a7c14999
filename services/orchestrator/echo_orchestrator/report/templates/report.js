
// The list of all cases, with its search and filters.
function renderEntry(content) {
  const badges = blocksOf(content)
    .filter((block) => block.badge && block.tone)
    .map((block) => element("span", `badge ${block.tone}`, `${block.label}: ${block.badge}`));
  const subtitle = element("span", "note", content.subtitle);
  return renderCase(content, element("span", "head", subtitle, ...badges));
}

function searchText(content) {
  return [content.title, content.subtitle]
    .concat(blocksOf(content).flatMap((block) => [block.label, block.text, block.note]))
    .join("\n")
    .toLowerCase();
}

function addBrowser(cases) {
  const filters = byId("search").closest(".filters");
  const fitting = addFilters(filters, cases);
  const list = pagedList(byId("found"), 25, renderEntry);
  let latest = 0;

  // The first search unpacks every batch, and between two gives way to the next keystroke.
  // Only a batch whose JSON has all the words is parsed.
  async function filter() {
    const own = ++latest;
    const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
    const escaped = words.map((word) => JSON.stringify(word).slice(1, -1));
    const found = [];
    let batch, promising;
    if (words.length) byId("found").querySelector(".count").textContent = "Searching…";
    for (const entry of cases.filter(fitting())) {
      if (words.length && batch !== entry.batch) {
        batch = entry.batch;
        batch.search ??= (await textOf(batch)).toLowerCase();
        if (own !== latest) return;
        promising = batch.contents || escaped.every((word) => batch.search.includes(word));
      }
      if (words.length && !promising) continue;
      if (words.length) entry.search ??= searchText(await contentOf(entry));
      if (words.every((word) => entry.search.includes(word))) found.push(entry);
    }
    if (own === latest) list(found);
  }

  filters.addEventListener("input", filter);
  filter();
}

if (!window.DecompressionStream) {
  for (const node of document.querySelectorAll(".count")) node.textContent = "This needs a newer browser.";
}
readCases().then((cases) => {
  if (byId("threshold")) addThreshold(cases);
  addBrowser(cases);
});
