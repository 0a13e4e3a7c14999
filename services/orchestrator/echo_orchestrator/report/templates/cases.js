"use strict";
// Reads and lists the cases. Every text of theirs reaches the page as a text node, never as markup.
const byId = (id) => document.getElementById(id);
const settings = JSON.parse(byId("settings").textContent);
const blocksOf = (content) => content.sections.flatMap((section) => section.blocks);
const digitValues = new Uint8Array(128);
[...settings.digits].forEach((digit, value) => (digitValues[digit.charCodeAt(0)] = value));

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

// Five digits of base 85 hold four bytes. A last group that is short counts as filled with 84s.
function unpack(node) {
  const spelt = node.textContent;
  node.remove();
  const padding = (5 - (spelt.length % 5)) % 5;
  const digits = new Uint8Array(spelt.length + padding).fill(settings.digits.charCodeAt(84));
  new TextEncoder().encodeInto(spelt, digits);
  const words = new DataView(digits.buffer); // written over the digits that were read
  let size = 0;
  for (let at = 0; at < digits.length; size += 4) {
    let word = 0;
    for (const end = at + 5; at < end; at++) word = (word * 85 + digitValues[digits[at]]) | 0;
    words.setInt32(size, word);
  }
  const { readable, writable } = new DecompressionStream("deflate");
  const writer = writable.getWriter();
  writer.write(digits.subarray(0, size - padding));
  writer.close();
  return new Response(readable).text();
}

// Until a case is shown or searched, only its facets and scores are read.
async function readCases() {
  const nodes = [...byId("data").children];
  const cases = [];
  for (let n = 0; n < nodes.length; n += 2) {
    const batch = { node: nodes[n + 1] };
    const index = JSON.parse(await unpack(nodes[n]));
    cases.push(...index.map(([facets, scores], at) => ({ facets, scores, batch, at })));
  }
  return cases;
}

const textOf = (batch) => (batch.text ??= unpack(batch.node));

// A text that came before is stored as its number.
async function readBatch(batch) {
  const contents = JSON.parse(await textOf(batch));
  batch.text = batch.search = ""; // two more copies would double the memory
  const texts = [];
  for (const block of contents.flatMap(blocksOf)) {
    if (typeof block.text === "number") block.text = texts[block.text];
    else texts.push(block.text);
  }
  return contents;
}

async function contentOf({ batch, at }) {
  batch.contents ??= readBatch(batch);
  return (await batch.contents)[at];
}

// Adds a menu for each facet, and returns the test of whether a case fits what they say.
function addFilters(place, cases, wanted = () => true) {
  const facets = new Map();
  for (const entry of cases) {
    for (const [name, values] of Object.entries(entry.facets)) {
      for (const value of values) facets.set(name, (facets.get(name) ?? new Set()).add(value));
    }
  }
  const selects = [...facets].filter(wanted).map(([name, values]) => {
    const options = [...values].sort().map((value) => new Option(value, value));
    const select = element("select", "", new Option("All", ""), ...options);
    place.append(element("label", "", name, Object.assign(select, { name })));
    return select;
  });
  return () => {
    const chosen = selects.filter((one) => one.selectedIndex).map((one) => [one.name, one.value]);
    return (entry) => chosen.every(([name, value]) => entry.facets[name]?.includes(value));
  };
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
  const colours = settings.palettes[palette].split(" ");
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

function renderText({ text, mark, cites, code, tone }) {
  if (code) return element("pre", `text code-${tone ?? "plain"}`, text);
  const at = mark && !cites ? findMark(text, mark) : -1;
  if (at < 0) return element("p", "text", text);
  const marked = element("mark", "", mark);
  return element("p", "text", text.slice(0, at), marked, text.slice(at + mark.length));
}

function renderBlock(block) {
  const linked = /^https?:\/\//i.test(block.link ?? "");
  const label = element(linked ? "a" : "span", "label", block.label);
  if (linked) Object.assign(label, { href: block.link, target: "_blank", rel: "noreferrer" });
  const head = element("div", "head", label);
  if (block.badge) head.append(element("span", `badge ${block.tone ?? "plain"}`, block.badge));
  const node = block.palette
    ? element("div", "block grid", head, renderGrid(block))
    : element("div", "block", head, renderText(block));
  if (block.note) node.append(element("p", "note", block.note));
  return node;
}

function renderCase(content, ...lines) {
  const summary = element("summary", "", element("span", "title", content.title), ...lines);
  const renderSection = ({ heading, blocks }) =>
    element("div", "part", element("h4", "", heading), ...blocks.map(renderBlock));
  const fill = () => summary.after(...content.sections.map(renderSection));
  summary.addEventListener("click", fill, { once: true });
  return element("details", "case", summary);
}

// Returns the function that gives the list its cases. A disabled button would lose the focus.
function pagedList(root, size, render) {
  const [count, previous, next] = root.querySelector(".pager").children;
  let [entries, caption, start, latest] = [[], "", 0, 0];
  async function show(first) {
    const own = ++latest;
    start = first;
    const shown = entries.slice(start, start + size);
    const contents = await Promise.all(shown.map(contentOf));
    if (own !== latest) return;
    const end = start + shown.length;
    root.querySelector(".cases").replaceChildren(...contents.map((c, n) => render(c, shown[n])));
    const range = end ? `${start + 1}–${end} of ${entries.length}` : "No case matches.";
    count.textContent = caption + range;
    previous.ariaDisabled = start === 0;
    next.ariaDisabled = end >= entries.length;
  }
  previous.addEventListener("click", () => start > 0 && show(start - size));
  next.addEventListener("click", () => start + size < entries.length && show(start + size));
  return (found, said = "") => {
    [entries, caption] = [found, said];
    return show(0);
  };
}
