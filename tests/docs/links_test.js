// Every link in the manual, and every page that the rest of the project names, must exist.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";

const MANUAL = fs
  .readdirSync("docs")
  .flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : []));
const PROJECT = ".github Formula agent cli cmake common demo deploy proto scripts server tests";

const proseOf = (page) => fs.readFileSync(page, "utf8").replace(/^```.*?^```/gms, "");

/** As GitHub makes them from the page's headings. */
const anchorsOf = (page) =>
  [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

/** The page's links within the project, as paths from its root with any anchor. */
const linksOf = (page) =>
  [...proseOf(page).matchAll(/\]\((?!https?:)([^)]+)\)/g)].map(([, link]) =>
    link.startsWith("#") ? page + link : path.join(path.dirname(page), link),
  );

function exists(link) {
  const [file, anchor] = link.split("#");
  return fs.existsSync(file) && (anchor === undefined || anchorsOf(file).includes(anchor));
}

function filesIn(folder) {
  return fs.readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    if (entry.name === "node_modules" || entry.name === "data") return [];
    const full = path.join(folder, entry.name);
    if (entry.isDirectory()) return filesIn(full);
    return entry.isFile() ? [full] : [];
  });
}

const broken = (files, linksIn) =>
  files.flatMap((file) =>
    linksIn(file).flatMap((link) => (exists(link) ? [] : `${file}: ${link}`)),
  );

test("each link leads to a page and a heading", () => {
  assert.deepEqual(broken(["README.md", "CHANGELOG.md", ...MANUAL], linksOf), []);
});

test("the README leads to each page", () => {
  const linked = linksOf("README.md");
  assert.deepEqual(
    MANUAL.filter((page) => !linked.includes(page)),
    [],
  );
});

test("comments and help texts name pages that exist", () => {
  const mentions = (file) =>
    fs.readFileSync(file, "utf8").match(/\bdocs\/[a-z-]+\.md(#[\w-]+)?/g) ?? [];
  assert.deepEqual(broken(PROJECT.split(" ").flatMap(filesIn), mentions), []);
});
