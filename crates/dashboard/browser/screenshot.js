// Makes the README's picture: `npm run screenshot`, after `cargo build`. It is set in Inter if that is installed.

import path from "node:path";
import { storefront } from "./demo.js";
import { launchBrowser, World } from "./world.js";

const world = new World();
const browser = await launchBrowser();
try {
  storefront(world);
  const { url } = await world.dashboard();
  const page = await browser.newPage({
    viewport: { width: 1400, height: 860 },
    deviceScaleFactor: 1.25,
    colorScheme: "dark",
  });
  await page.goto(url);
  await page.locator("#work").getByRole("link", { name: "storefront" }).click();
  await page.locator("#map").waitFor();
  await page.mouse.move(0, 0);
  await page.screenshot({ path: path.join(import.meta.dirname, "../../../docs/dashboard.png") });
} finally {
  await browser.close();
  await world.close();
}
