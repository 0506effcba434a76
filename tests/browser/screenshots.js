// Saves every page of the sample fleet, light, dark and at a phone's width:
//   node tests/browser/screenshots.js FOLDER
import { LAPTOP, launch, open, PAGES, PHONE, visit } from "./browser.js";
import { startSample } from "./servers.js";

const LOOKS = {
  light: { viewport: LAPTOP },
  dark: { viewport: LAPTOP, colorScheme: "dark" },
  phone: { viewport: PHONE },
};

const [folder] = process.argv.slice(2);
const [server, browser] = await Promise.all([startSample(50), launch()]);
try {
  const link = `${server.url}/#token=${server.token("operator", "platform-team")}`;
  for (const [look, options] of Object.entries(LOOKS)) {
    const page = await open(browser, link, options);
    for (const name of PAGES) {
      await visit(page, name === "savings" ? "savings?group=label:team" : name);
      await page.screenshot({ path: `${folder}/${name}-${look}.png`, fullPage: true });
    }
  }
} finally {
  await Promise.all([browser.close(), server.stop()]);
}
