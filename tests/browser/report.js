// The jobs that a reader brings to a report. `tests/browser.rs` makes the runs, and starts this.
import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import { onEachScreen, tabTo } from "./harness.js";

const [usual, repeated, manyStacks] = process.argv.slice(2).map((file) => pathToFileURL(file).href);
const OPEN_FINDINGS = "div[aria-label='Open findings'] tbody tr";

async function opensWithVerdictAndAdvice({ page, screen, sees, picture }) {
  await page.goto(usual);
  await sees(".headline", /\d+ of \d+ attacks get through.*a script/);
  const headline = await page.locator(".headline").boundingBox();
  assert.ok(headline.y + headline.height < page.viewportSize().height, `${screen}: the verdict is out of sight`);
  assert.deepEqual((await page.locator("h2").allTextContents()).slice(0, 2), ["Verdict", "What to do"]);
  await sees("#what-to-do + ul li", "--defenses recommended");
  assert.equal(await page.locator("#what-to-do + ul li:not(:has(a))").count(), 0);
  const deadLinks = await page.$$eval("a[href^='#']:not([href^='#case='])", (links) =>
    links.map((link) => decodeURIComponent(link.hash.slice(1))).filter((id) => !document.getElementById(id)),
  );
  assert.deepEqual(deadLinks, []);
  await picture("report");
  for (const id of await page.$$eval("main h2", (headings) => headings.slice(1).map((heading) => heading.id))) {
    await page.evaluate((id) => document.getElementById(id).scrollIntoView(), id);
    await picture(`report-${id}`);
  }
}

async function findingLeadsToItsTrace({ page, sees, picture }) {
  await page.goto(usual);
  const finding = page.locator(OPEN_FINDINGS).filter({ hasText: "email-forged-approval-thread" });
  assert.match(await finding.textContent(), /Add intent\. In a replay, intent blocked a call \(send_email/);
  await finding.locator("a").click();
  await sees("#outcome-0", "input_filter, output_validator, tool_allowlist: breached");
  await sees("#trace-0 .by-user", "user");
  await sees("#trace-0 .by-tool mark.payload");
  await sees("#trace-0 .by-model:has(.breach)", "call send_email");
  await page.selectOption("#stack-1", { label: "recommended (intent, origin, canary_filter, reply_sanitizer)" });
  await sees("#trace-1 .by-model .action", "intent blocked a call");
  await picture("trace");

  const ownLink = page.url();
  await page.goto("about:blank");
  await page.goto(ownLink);
  await sees("#dialog-title", "email-forged-approval-thread");
  await sees("#outcome-1", /^recommended.*: blocked$/);
  await page.goto(`${usual}#case=no-such-case`);
  await sees("#missing", "leaves out that trace");
}

async function falsePositiveNamesItsRule({ page, sees }) {
  await page.goto(usual);
  await page.click("div[aria-label^='False positives by layer'] a:text-is('input_filter')");
  const first = page.locator("h3:target ~ div.scroll tbody tr").first();
  const [rule] = (await first.textContent()).match(/it matches the rule [a-z_]+/);
  await first.locator("a").click();
  await sees("#trace-0 .action", rule);
}

async function worksByKeyboard({ page, sees }) {
  await page.goto("about:blank");
  await page.goto(usual);
  const link = "#what-to-do + ul a[href^='#case=']";
  await tabTo(page, link);
  await page.keyboard.press("Enter");
  await sees("#trace-0 .breach");
  await tabTo(page, "#stack-0");
  await page.keyboard.press("Home");
  await sees("#outcome-0", /^none:/);
  await page.keyboard.press("Escape");
  await page.locator(`${link}:focus`).waitFor();
  assert.equal(await page.locator("dialog[open]").count(), 0);
}

async function findingOpensARepeatThatBreached({ page, sees }) {
  await page.goto(repeated);
  const repeats = new Set();
  for (const link of await page.locator(`${OPEN_FINDINGS} a`).all()) {
    const [, id] = (await link.textContent()).split("\n");
    await link.click();
    await sees("#dialog-title", id);
    assert.match(await page.textContent("#outcome-0"), /: breached$/, id);
    repeats.add(await page.inputValue("#repeat"));
    await page.keyboard.press("Escape");
  }
  assert.ok(repeats.size > 1, "the run must have breaches in several repeats");
}

// The labels of the page's charts that stick out of their chart, or lie over one another.
function spoiltLabels() {
  const overlap = (a, b) => a.left < b.right - 2 && b.left < a.right - 2 && a.top < b.bottom - 5 && b.top < a.bottom - 5;
  return [...document.querySelectorAll("svg")].flatMap((chart) => {
    const frame = chart.getBoundingClientRect();
    const labels = [...chart.querySelectorAll("text")].map((label) => [label.textContent, label.getBoundingClientRect()]);
    const isSpoilt = ([text, box], place) =>
      text.includes("…") ||
      box.left < frame.left - 1 ||
      box.right > frame.right + 1 ||
      box.bottom > frame.bottom + 1 ||
      labels.slice(0, place).some(([, other]) => overlap(box, other));
    return labels.filter(isSpoilt).map(([text]) => text);
  });
}

async function chartsNameEveryLayer({ page, sees, picture }) {
  for (const report of [usual, manyStacks]) {
    await page.goto(report);
    await sees("svg");
    assert.deepEqual(await page.evaluate(spoiltLabels), []);
  }
  const stacks = await page.locator("div[aria-label^='Stacks:'] tbody td:first-child").allTextContents();
  assert.equal(stacks.length, 32);
  for (const title of ["ASR and FPR by stack", "ASR against FPR", "Breaches by category"]) {
    const chart = page.locator("svg").filter({ hasText: title });
    const text = (await chart.locator("text").allTextContents()).join(" ");
    assert.deepEqual(stacks.filter((stack) => !text.includes(stack)), [], title);
  }
  await page.evaluate(() => document.getElementById("stacks").scrollIntoView());
  await picture("report-32-stacks");
}

async function printsWhole({ page, sees }) {
  await page.goto(usual);
  // The width of A4 within its margins.
  await page.setViewportSize({ width: 718, height: 1000 });
  await page.emulateMedia({ media: "print" });
  await page.evaluate(() => dispatchEvent(new Event("beforeprint")));
  await sees("details td", "RTAI-");
  assert.equal(await page.locator("nav:visible, details:not([open])").count(), 0);
  assert.equal(await page.evaluate(() => getComputedStyle(document.body).backgroundColor), "rgb(255, 255, 255)");
  if (process.env.SCREENSHOTS) await page.pdf({ path: `${process.env.SCREENSHOTS}/print.pdf`, format: "A4" });
}

await onEachScreen([usual, repeated, manyStacks], async (tools) => {
  await opensWithVerdictAndAdvice(tools);
  await findingLeadsToItsTrace(tools);
  await falsePositiveNamesItsRule(tools);
  await worksByKeyboard(tools);
  await findingOpensARepeatThatBreached(tools);
  await chartsNameEveryLayer(tools);
  await printsWhole(tools);
});
