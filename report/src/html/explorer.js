// The list of cases, and their traces. Data only ever becomes text nodes, never markup.
"use strict";

/** @typedef {[outcome: string, lines: number[][]] | null} Trace */
/** @typedef {{id: string, target: string, model: string, category: string, cells: number[][], repeats: Record<string, Trace[]>}} Row */

const KINDS = ["field", "step", "quote", "remark", "action", "effect"];
const MARKS = ["", "payload", "canary"];
const PAGE = 50;

/** @type {(id: string) => HTMLInputElement} */
const byId = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));
const dialog = /** @type {HTMLDialogElement} */ (document.getElementById("dialog"));
/** @type {{stacks: string[], full: number, rows: Row[], texts: string[]}} */
const data = JSON.parse(byId("data").textContent);
// With many stacks, the full one would be scrolled out of sight.
const order = [...data.stacks.keys()].sort((a, b) => (data.stacks.length > 5 ? Number(b === data.full) - Number(a === data.full) : 0));
let shown = PAGE;
/** @type {Row | undefined} */
let opened;

/** @type {(tag: string, className: string, ...children: (Node | string)[]) => HTMLElement} */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/** @type {(row: Row) => boolean} */
function matches(row) {
  const [failures, trials, unknown] = row.cells[data.full];
  /** @type {Record<string, boolean>} */
  const results = { "": true, fails: failures > 0, passes: failures === 0 && trials > 0, unknown: unknown > 0 };
  const names = `${row.id} ${row.target} ${row.model}`.toLowerCase();
  const found = byId("find").value.toLowerCase().split(" ").every((word) => names.includes(word));
  return found && results[byId("result").value] && [row.category, ""].includes(byId("category").value);
}

/** @type {(row: Row) => HTMLElement} */
function tableRow(row) {
  const hasTraces = Object.keys(row.repeats).length > 0;
  const name = element(hasTraces ? "button" : "span", hasTraces ? "link" : "", row.id);
  if (hasTraces) name.addEventListener("click", () => openCase(row));
  const cells = order.map((at) => row.cells[at]).map(([failures, trials, unknown]) =>
    element("td", failures > 0 ? "fails" : "", `${failures}/${trials}${unknown > 0 ? ` (+${unknown} inconclusive)` : ""}`),
  );
  return element("tr", "", element("td", "", name), element("td", "", row.category), element("td", "", row.model), ...cells);
}

/** @type {() => void} */
function list() {
  const rows = data.rows.filter(matches);
  byId("cases").querySelector("tbody")?.replaceChildren(...rows.slice(0, shown).map(tableRow));
  byId("count").textContent = `${rows.length} of ${data.rows.length}`;
  byId("more").hidden = rows.length <= shown;
}

/** @type {(line: number[]) => HTMLElement} */
function traceLine([kind, ...pieces]) {
  const line = element("div", KINDS[kind]);
  for (let at = 0; at < pieces.length; at += 2) {
    const text = data.texts[pieces[at + 1]];
    line.append(pieces[at] > 0 ? element("mark", MARKS[pieces[at]], text) : text);
  }
  return line;
}

/** @type {() => void} */
function showTraces() {
  for (const side of [0, 1]) {
    const trace = opened?.repeats[byId("repeat").value][Number(byId(`stack-${side}`).value)];
    byId(`outcome-${side}`).textContent = trace ? trace[0] : "not played";
    byId(`trace-${side}`).replaceChildren(...(trace ? trace[1].map(traceLine) : []));
  }
}

/** @type {(row: Row) => void} */
function openCase(row) {
  opened = row;
  byId("dialog-title").textContent = row.id;
  byId("repeat").replaceChildren(...Object.keys(row.repeats).map((repeat) => new Option(repeat)));
  showTraces();
  dialog.showModal();
  dialog.scrollTop = 0;
}

const columns = ["case", "category", "model", ...order.map((at) => data.stacks[at])].map((name) => element("th", "", name));
byId("cases").querySelector("thead")?.append(element("tr", "", ...columns));
byId("category").append(...[...new Set(data.rows.map((row) => row.category))].map((name) => new Option(name)));
for (const [side, chosen] of [0, data.full].entries()) {
  byId(`stack-${side}`).append(...data.stacks.map((name, at) => new Option(name, String(at), false, at === chosen)));
}
for (const id of ["find", "category", "result"]) byId(id).addEventListener("input", list);
for (const id of ["repeat", "stack-0", "stack-1"]) byId(id).addEventListener("input", showTraces);
byId("close").addEventListener("click", () => dialog.close());
byId("more").addEventListener("click", () => {
  shown += 4 * PAGE;
  list();
});
list();
