// Clicks through a report and the viewer. `tests/viewer.rs` makes the run, and starts this.
import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const [file, viewer, markup] = process.argv.slice(2);
const report = pathToFileURL(file).href;
const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? execSync("command -v chromium").toString().trim(),
  args: ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"],
});

// With the page's own policy off, the escaping alone must hold.
for (const options of [{}, { bypassCSP: true, colorScheme: "dark", viewport: { width: 360, height: 700 } }]) {
  const page = await browser.newPage(options);
  const faults = [];
  page.on("request", (request) => request.url() === report || request.url().startsWith(viewer) || faults.push(request.url()));
  page.on("pageerror", (error) => faults.push(error.message));
  const check = async (selector, text) => {
    await page.locator(selector).filter({ hasText: text }).first().waitFor();
    assert.equal(await page.evaluate(() => window.ran ?? document.images.length), 0);
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= window.innerWidth), `${page.url()} is too wide`);
    assert.deepEqual(faults, []);
  };

  await page.goto(report);
  await check("td", markup);
  await page.fill("#find", "onerror");
  await check("#count", /^1 of/);
  await page.focus("#cases button");
  await page.keyboard.press("Enter");
  await check("#trace-0 mark.payload", markup);
  await check("#trace-1 mark.canary", "TL-");
  await page.selectOption("#stack-1", "0");
  await check("#outcome-1", "breached");
  await page.keyboard.press("Escape");
  await page.selectOption("#category", "benign");
  await check("#count", /^0 of/);

  await page.goto(viewer);
  await page.click("a:text-is('hostile')");
  await page.fill("input[name=case]", markup);
  await page.click("text=Show its traces");
  await check(".sides mark.payload", markup);
  await page.click("text=Try a change");
  assert.equal(await page.inputValue("textarea"), markup);
  await page.uncheck("input[value=tool_allowlist]");
  await page.click("button:text-is('Run')");
  await check("h2", "As the gate sees them");
  await check("li", "input_filter,output_validator,tool_allowlist became input_filter,output_validator");
}
await browser.close();
