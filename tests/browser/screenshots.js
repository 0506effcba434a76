// Saves every page of `secateur demo`, light, dark and at a phone's width:
//   node tests/browser/screenshots.js FOLDER
import { LAPTOP, launch, open, PAGES, PHONE, visit } from "./browser.js";
import { startDemo } from "./servers.js";

// docs/dashboard.png
const COVER = { width: 1280, height: 800 };
const LOOKS = {
  light: { viewport: LAPTOP },
  dark: { viewport: LAPTOP, colorScheme: "dark" },
  phone: { viewport: PHONE },
};

const [folder] = process.argv.slice(2);
const [server, browser] = await Promise.all([startDemo(), launch()]);
try {
  for (const [look, options] of Object.entries(LOOKS)) {
    const page = await open(browser, server.link, options);
    for (const name of PAGES) {
      await visit(page, name === "savings" ? "savings?group=label:team" : name);
      await page.screenshot({ path: `${folder}/${name}-${look}.png`, fullPage: true });
    }
  }
  const cover = await open(browser, server.link, { viewport: COVER, deviceScaleFactor: 1.5 });
  await cover.screenshot({ path: `${folder}/dashboard.png` });
} finally {
  await Promise.all([browser.close(), server.stop()]);
}
