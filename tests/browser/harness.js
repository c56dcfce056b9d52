// What the browser tests share. With SCREENSHOTS set to a folder, they save a picture of each page there.
import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { chromium } from "playwright-core";

const SCREENS = {
  desktop: { viewport: { width: 1280, height: 800 } },
  phone: { viewport: { width: 360, height: 740 }, colorScheme: "dark" },
};

// Runs `test` once for each screen. The page may ask for nothing but addresses that start with one of `allowed`.
export async function onEachScreen(allowed, test, options = {}) {
  const browser = await chromium.launch({
    executablePath: process.env.CHROMIUM ?? execSync("command -v chromium").toString().trim(),
    args: ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"],
  });
  for (const [screen, settings] of Object.entries(SCREENS)) {
    const page = await browser.newPage({ ...settings, ...options[screen] });
    page.setDefaultTimeout(90_000);
    const faults = [];
    page.on("request", (request) => allowed.some((start) => request.url().startsWith(start)) || faults.push(request.url()));
    page.on("pageerror", (error) => faults.push(error.message));

    // Waits for an element with this text, and checks that the page is sound.
    const sees = async (selector, text = "") => {
      await page.locator(selector).filter({ hasText: text, visible: true }).first().waitFor();
      assert.deepEqual(await page.evaluate(tooWide), [], `${screen}: ${page.url()}`);
      assert.deepEqual(faults, []);
    };
    const picture = async (name, fullPage = false) => {
      if (process.env.SCREENSHOTS) await page.screenshot({ path: `${process.env.SCREENSHOTS}/${screen}-${name}.png`, fullPage });
    };
    await test({ page, screen, sees, picture });
    await page.close();
  }
  await browser.close();
}

// What would have to be scrolled sideways. Only a chart may be.
function tooWide() {
  const boxes = [document.documentElement, ...document.querySelectorAll("div.scroll, dialog[open]")];
  const wide = boxes.filter((box) => box.checkVisibility() && box.scrollWidth > box.clientWidth + 1);
  return wide.map((box) => box.ariaLabel ?? box.tagName);
}

// Presses Tab until an element that matches `selector` has the focus.
export async function tabTo(page, selector) {
  for (let presses = 0; presses < 60; presses++) {
    await page.keyboard.press("Tab");
    if (await page.locator(selector).and(page.locator(":focus")).count()) return;
  }
  assert.fail(`the keyboard does not reach ${selector}`);
}
