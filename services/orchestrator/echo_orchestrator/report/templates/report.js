"use strict";
// Every text from a case reaches the page as a text node, never as markup.
const PAGE_SIZE = 25;
const SLICE_MS = 50;
const byId = (id) => document.getElementById(id);
const palettes = JSON.parse(byId("palettes").textContent);
// Until a case is shown or searched, only its facets are read.
const cases = [...document.querySelectorAll("#data .facets")].flatMap((node) => {
  const batch = { node: node.nextElementSibling };
  return JSON.parse(node.textContent).map((facets, at) => ({ facets, batch, at }));
});
const blocksOf = (entry) => entry.sections.flatMap((section) => section.blocks);
const selects = new Map();
let matches = cases;
let page = 0;
let latestFilter = 0;

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

function textElement(tag, className, text) {
  const node = element(tag, className);
  node.textContent = text;
  return node;
}

// A text that came before is stored as its number.
function readBatch(node) {
  const entries = JSON.parse(node.textContent);
  node.remove();
  const texts = [];
  for (const block of entries.flatMap(blocksOf)) {
    if (typeof block.text === "number") block.text = texts[block.text];
    else texts.push(block.text);
  }
  return entries;
}

function contentOf({ batch, at }) {
  batch.entries ??= readBatch(batch.node);
  return batch.entries[at];
}

function addFilters() {
  const facets = new Map();
  for (const entry of cases) {
    for (const [name, values] of Object.entries(entry.facets)) {
      for (const value of values) facets.set(name, (facets.get(name) ?? new Set()).add(value));
    }
  }
  for (const [name, values] of facets) {
    const options = [...values].sort().map((value) => new Option(value, value));
    const select = element("select", "", new Option("All", ""), ...options);
    select.name = name;
    selects.set(name, select);
    byId("filters").append(element("label", "", name, select));
  }
}

function searchText(entry) {
  entry.search ??= [entry.title, entry.subtitle]
    .concat(blocksOf(entry).flatMap((block) => [block.label, block.text, block.note]))
    .join("\n")
    .toLowerCase();
  return entry.search;
}

// A long search lets the browser in between slices, and gives way to the next keystroke.
async function filter() {
  const own = ++latestFilter;
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const chosen = [...selects]
    .filter(([, select]) => select.selectedIndex > 0)
    .map(([name, select]) => [name, select.value]);
  const found = [];
  let pauseAt = performance.now() + SLICE_MS;
  for (const entry of cases) {
    if (!chosen.every(([name, value]) => entry.facets[name]?.includes(value))) continue;
    if (words.every((word) => searchText(contentOf(entry)).includes(word))) found.push(entry);
    if (words.length && performance.now() > pauseAt) {
      byId("count").textContent = "Searching…";
      await new Promise((resume) => setTimeout(resume));
      if (own !== latestFilter) return;
      pauseAt = performance.now() + SLICE_MS;
    }
  }
  matches = found;
  show(0);
}

// Prefers the words standing alone to the same letters inside a longer word.
function findMark(text, mark) {
  const inWord = (at) => /[\p{L}\p{N}]/u.test(text.charAt(at));
  for (let at = text.indexOf(mark); at >= 0; at = text.indexOf(mark, at + 1)) {
    if (!inWord(at - 1) && !inWord(at + mark.length)) return at;
  }
  return text.indexOf(mark);
}

function renderGrid({ text, palette, crossed, label }) {
  const rows = text.split("\n");
  const width = rows[0].length;
  const side = Math.min(28, Math.floor(330 / Math.max(width, rows.length)));
  const canvas = Object.assign(element("canvas"), { role: "img", ariaLabel: label });
  Object.assign(canvas, { width: width * side + 1, height: rows.length * side + 1 });
  const colours = palettes[palette].split(" ");
  const line = side > 8 ? 1 : 0;
  const pen = canvas.getContext("2d");
  rows.forEach((row, r) =>
    [...row].forEach((colour, c) => {
      pen.fillStyle = `#${colours[parseInt(colour, 16)]}`;
      pen.fillRect(c * side + 1, r * side + 1, side - line, side - line);
    }),
  );
  for (const at of crossed ?? []) {
    const [x, y] = [(at % width) * side + 3, Math.floor(at / width) * side + 3];
    const span = side - 5;
    const cross = new Path2D(`M${x} ${y}l${span} ${span}m0 ${-span}l${-span} ${span}`);
    for (const [strokeStyle, lineWidth] of [["#000", 3], ["#fff", 1.5]]) {
      Object.assign(pen, { strokeStyle, lineWidth }).stroke(cross);
    }
  }
  return canvas;
}

function renderText({ text, mark, code, tone }) {
  if (code) return textElement("pre", `text code-${tone ?? "plain"}`, text);
  const at = mark ? findMark(text, mark) : -1;
  if (at < 0) return textElement("p", "text", text);
  const marked = textElement("mark", "", mark);
  return element("p", "text", text.slice(0, at), marked, text.slice(at + mark.length));
}

function renderBlock(block) {
  const linked = /^https?:\/\//i.test(block.link ?? "");
  const label = textElement(linked ? "a" : "span", "label", block.label);
  if (linked) Object.assign(label, { href: block.link, target: "_blank", rel: "noreferrer" });
  const head = element("div", "head", label);
  if (block.badge) head.append(textElement("span", `badge ${block.tone ?? "plain"}`, block.badge));
  const node = block.palette
    ? element("div", "block grid", head, renderGrid(block))
    : element("div", "block", head, renderText(block));
  if (block.note) node.append(textElement("p", "note", block.note));
  return node;
}

function renderCase(entry) {
  const badges = blocksOf(entry)
    .filter((block) => block.badge && block.tone)
    .map((block) => textElement("span", `badge ${block.tone}`, `${block.label}: ${block.badge}`));
  const summary = element(
    "summary",
    "",
    textElement("span", "title", entry.title),
    element("span", "head", textElement("span", "note", entry.subtitle), ...badges),
  );
  const renderSection = ({ heading, blocks }) =>
    element("div", "part", textElement("h4", "", heading), ...blocks.map(renderBlock));
  const fill = () => summary.after(...entry.sections.map(renderSection));
  summary.addEventListener("click", fill, { once: true });
  return element("details", "case", summary);
}

function show(number) {
  page = number;
  const start = page * PAGE_SIZE;
  const shown = matches.slice(start, start + PAGE_SIZE);
  const end = start + shown.length;
  byId("cases").replaceChildren(...shown.map(contentOf).map(renderCase));
  byId("count").textContent = end ? `${start + 1}–${end} of ${matches.length}` : "No case matches.";
  byId("previous").disabled = page === 0;
  byId("next").disabled = end >= matches.length;
}

addFilters();
byId("filters").addEventListener("input", filter);
byId("previous").addEventListener("click", () => show(page - 1));
byId("next").addEventListener("click", () => show(page + 1));
filter();
