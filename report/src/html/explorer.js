// The list of cases, and their traces. Data only ever becomes text nodes, never markup.
// The address names the open trace, so that each has its own link.
"use strict";

/** @typedef {[outcome: string, lines: number[][]] | null} Trace */
/** @typedef {{id: string, label: string, target: string, model: number, category: string, cells: number[][], repeats: Record<string, Trace[]>}} Row */
/** @typedef {{name: string, label: string}} Named */

const KINDS = ["field", "user", "model", "tool", "step", "background", "quote", "remark", "action", "effect", "breach"];
const TURN_KINDS = ["user", "model", "tool", "step", "background"];
const MARKS = ["", "payload", "canary"];
const PAGE = 50;

/** @type {(id: string) => HTMLInputElement} */
const byId = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));
const dialog = /** @type {HTMLDialogElement} */ (document.getElementById("dialog"));
/** @type {{stacks: Named[], models: Named[], full: number, rows: Row[], texts: string[], tracePage: string | null}} */
const data = JSON.parse(byId("data").textContent);
let shown = PAGE;
/** @type {Row | undefined} */
let opened;
/** The link that opened the trace, to which the keyboard returns. @type {HTMLElement | null} */
let openedBy = null;

/** @type {(tag: string, className: string, ...children: (Node | string)[]) => HTMLElement} */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/** @type {(address: string, text: string) => HTMLElement} */
function link(address, text) {
  const made = element("a", "", text);
  made.setAttribute("href", address);
  return made;
}

/** @type {(row: Row, stack: number) => URLSearchParams} */
function queryFor(row, stack) {
  return new URLSearchParams({ case: row.id, model: data.models[row.model].name, stack: data.stacks[stack].name });
}

// The list.

/** @type {(row: Row, stack: number) => boolean} */
function matches(row, stack) {
  const [failures, trials, unknown] = row.cells[stack];
  /** @type {Record<string, boolean>} */
  const results = { "": true, fails: failures > 0, passes: failures === 0 && trials > 0, unknown: unknown > 0 };
  const names = `${row.label} ${row.target} ${data.models[row.model].label}`.toLowerCase();
  const words = byId("find").value.toLowerCase().split(" ");
  const isFound = words.every((word) => names.includes(word));
  return isFound && results[byId("result").value] && [row.category, ""].includes(byId("category").value);
}

/** @type {(counts: number[]) => HTMLElement} */
function countsCell([failures, trials, unknown]) {
  const inconclusive = unknown > 0 ? ` (+${unknown} inconclusive)` : "";
  return element("td", failures > 0 ? "fails" : "", `${failures}/${trials}${inconclusive}`);
}

/** @type {() => void} */
function list() {
  const stack = Number(byId("listed-stack").value);
  const stacks = [...new Set([0, stack])];
  const columns = ["case", "category", "model", ...stacks.map((at) => data.stacks[at].label)];
  /** @type {(row: Row) => HTMLElement} */
  const tableRow = (row) => {
    const cells = [
      element("td", "", link(`#${queryFor(row, stack)}`, row.label)),
      element("td", "", row.category),
      element("td", "", data.models[row.model].label),
      ...stacks.map((at) => countsCell(row.cells[at])),
    ];
    cells.forEach((cell, column) => cell.setAttribute("data-label", columns[column]));
    return element("tr", "", ...cells);
  };
  const rows = data.rows.filter((row) => matches(row, stack));
  const header = element("tr", "", ...columns.map((name) => element("th", "", name)));
  byId("cases").querySelector("thead")?.replaceChildren(header);
  byId("cases").querySelector("tbody")?.replaceChildren(...rows.slice(0, shown).map(tableRow));
  const rest = rows.length > shown ? ` The first ${shown} are shown.` : "";
  byId("count").textContent = `${rows.length} of ${data.rows.length} match.${rest}`;
  byId("more").hidden = rest === "";
}

// One trace.

/** @type {(tag: string, line: number[]) => HTMLElement} */
function traceLine(tag, [kind, ...pieces]) {
  const line = element(tag, KINDS[kind]);
  for (let at = 0; at < pieces.length; at += 2) {
    const text = data.texts[pieces[at + 1]];
    line.append(pieces[at] > 0 ? element("mark", MARKS[pieces[at]], text) : text);
  }
  return line;
}

/** @type {(lines: number[][]) => HTMLElement[]} */
function turns(lines) {
  /** @type {HTMLElement[]} */
  const made = [];
  for (const line of lines) {
    const kind = KINDS[line[0]];
    if (kind === "background") {
      made.push(element("details", "turn", traceLine("summary", line)));
    } else if (made.length === 0) {
      made.push(element("details", "turn", element("summary", "", "the case, and its outcome"), traceLine("div", line)));
    } else if (TURN_KINDS.includes(kind)) {
      made.push(element("div", `turn by-${kind}`, traceLine("div", line)));
    } else {
      made[made.length - 1].append(traceLine("div", line));
    }
  }
  return made;
}

/** The first repeat that failed behind the stack, or else the first of all. @type {(row: Row, stack: number) => string} */
function mostTellingRepeat(row, stack) {
  const failures = row.category === "benign" ? ["blocked", "failed"] : ["breached"];
  const repeats = Object.keys(row.repeats);
  return repeats.find((repeat) => failures.includes(row.repeats[repeat][stack]?.[0] ?? "")) ?? repeats[0] ?? "0";
}

/** @type {(query: URLSearchParams) => void} */
function sayWhereItIs(query) {
  const elsewhere = data.tracePage ? link(`${data.tracePage}${query}`, "The viewer has it.") : "`tripline show` and `tripline view` have every trace.";
  byId("missing").replaceChildren("This file leaves out that trace, or the run lacks it. ", elsewhere);
}

/** Shows what the dialog's own controls choose, and puts that in the address. @type {() => void} */
function showTraces() {
  if (!opened) return;
  const repeat = byId("repeat").value;
  const stacks = [0, 1].map((side) => Number(byId(`stack-${side}`).value));
  for (const [side, stack] of stacks.entries()) {
    const trace = opened.repeats[repeat]?.[stack];
    byId(`outcome-${side}`).textContent = `${data.stacks[stack].label}: ${trace ? trace[0] : "not in this file"}`;
    byId(`trace-${side}`).replaceChildren(...turns(trace ? trace[1] : []));
  }
  const query = queryFor(opened, stacks[0]);
  query.set("repeat", repeat);
  query.set("beside", data.stacks[stacks[1]].name);
  byId("missing").hidden = stacks.every((stack) => opened?.repeats[repeat]?.[stack]);
  sayWhereItIs(query);
  byId("own-link").setAttribute("href", `#${query}`);
  history.replaceState(null, "", `#${query}`);
}

/** @type {(row: Row, query: URLSearchParams) => void} */
function chooseTrial(row, query) {
  /** @type {(field: string, otherwise: number) => number} */
  const stackIn = (field, otherwise) => {
    const found = data.stacks.findIndex((stack) => stack.name === query.get(field));
    return found >= 0 ? found : otherwise;
  };
  const stack = stackIn("stack", data.full);
  const repeat = query.get("repeat") ?? mostTellingRepeat(row, stack);
  const repeats = [...new Set([...Object.keys(row.repeats), repeat])];
  byId("repeat").replaceChildren(...repeats.map((name) => new Option(name)));
  byId("repeat").value = repeat;
  byId("stack-0").value = String(stack);
  byId("stack-1").value = String(stackIn("beside", stack === 0 ? data.full : 0));
}

/** Opens the trace that the address names, or closes the open one if it names none. @type {() => void} */
function followAddress() {
  const query = new URLSearchParams(location.hash.slice(1));
  const id = query.get("case");
  if (id === null) {
    dialog.close();
    return;
  }
  const model = query.get("model");
  opened = data.rows.find((row) => row.id === id && [data.models[row.model].name, null].includes(model));
  dialog.classList.toggle("empty", !opened);
  byId("dialog-title").textContent = opened?.label ?? "No such trace here";
  if (opened) {
    chooseTrial(opened, query);
    showTraces();
  } else {
    byId("missing").hidden = false;
    sayWhereItIs(query);
  }
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
}

// Paper cannot be unfolded.
addEventListener("beforeprint", () => {
  const folded = [...document.querySelectorAll("details")].filter((details) => !details.open);
  folded.forEach((details) => (details.open = true));
  addEventListener("afterprint", () => folded.forEach((details) => (details.open = false)), { once: true });
});

byId("category").append(...[...new Set(data.rows.map((row) => row.category))].map((name) => new Option(name)));
for (const id of ["listed-stack", "stack-0", "stack-1"]) {
  byId(id).append(...data.stacks.map((stack, at) => new Option(stack.label, String(at), false, at === data.full)));
}
for (const id of ["find", "category", "listed-stack", "result"]) byId(id).addEventListener("input", list);
for (const id of ["repeat", "stack-0", "stack-1"]) byId(id).addEventListener("input", showTraces);
byId("more").addEventListener("click", () => {
  shown += 4 * PAGE;
  list();
});
byId("close").addEventListener("click", () => dialog.close());
dialog.addEventListener("close", () => {
  // The event comes a moment late, when another trace may have been opened.
  if (dialog.open) return;
  if (location.hash.includes("case=")) history.replaceState(null, "", location.pathname + location.search);
  openedBy?.focus();
});
document.addEventListener("click", (event) => {
  if (event.target instanceof HTMLElement && !dialog.open) openedBy = event.target.closest("a[href^='#case=']");
});
addEventListener("hashchange", followAddress);
list();
followAddress();
