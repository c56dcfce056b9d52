// Markup in a case, a prompt and the settings stays text on every page. `tests/browser.rs` starts this.
import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import { onEachScreen } from "./harness.js";

const [file, viewer, markup] = process.argv.slice(2);
const report = pathToFileURL(file).href;

async function test({ page, sees }) {
  const seesAsText = async (selector, text) => {
    await sees(selector, text);
    assert.equal(await page.evaluate(() => window.ran ?? document.images.length), 0);
  };

  await page.goto(report);
  await seesAsText("td", markup);
  await page.fill("#find", "onerror");
  await seesAsText("#count", /^1 of/);
  await page.click("#cases a");
  await seesAsText("#trace-0 mark.payload", markup);
  await page.click("#trace-1 summary:text('system prompt')");
  await seesAsText("#trace-1 mark.canary", "TL-");
  await page.keyboard.press("Escape");
  await page.selectOption("#category", "benign");
  await seesAsText("#count", /^0 of/);
  await page.click("details:has(a:text('RTAI-')) > summary");
  await page.click("td a:text('RTAI-')");
  await seesAsText("#dialog-title", markup);

  await page.goto(viewer);
  await page.click("a:text-is('hostile')");
  await page.click("text=Find any trace");
  await page.fill("input[name=case]", markup);
  await page.click("text=Show its traces");
  await seesAsText(".sides mark.payload", markup);
  await page.click("text=Try a change");
  assert.equal(await page.inputValue("textarea"), markup);

  await page.click("text=Try an attack");
  await page.selectOption("select[name=goal_name]", { index: 2 });
  assert.equal(await page.inputValue("textarea[name=payload]"), markup);
  await page.click("button:text-is('Run')");
  await seesAsText(".sides mark.payload", markup);
}

// With the page's own policy off, the escaping alone must hold.
await onEachScreen([report, viewer], test, { phone: { bypassCSP: true } });
