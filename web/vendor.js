// Copies each library's distributed files and licence, unmodified, into the page's vendor directory.

import { cp, readFile, rm, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";

const FILES_BY_PACKAGE = {
  "@preact/signals": ["dist/signals.mjs", "LICENSE"],
  "@preact/signals-core": ["dist/signals-core.mjs", "LICENSE"],
  cytoscape: ["dist/cytoscape.esm.min.mjs", "LICENSE"],
  htm: ["dist/htm.mjs", "LICENSE"],
  "idb-keyval": ["dist/index.js", "LICENCE"],
  preact: ["dist/preact.mjs", "hooks/dist/hooks.mjs", "LICENSE"],
};
const vendorDirectory = join(import.meta.dirname, "../service/qa4ie/api/static/vendor");

await rm(vendorDirectory, { recursive: true, force: true });
const manifest = {};
for (const [name, files] of Object.entries(FILES_BY_PACKAGE)) {
  const packageDirectory = join(import.meta.dirname, "node_modules", name);
  const { version, license } = JSON.parse(await readFile(join(packageDirectory, "package.json"), "utf8"));
  manifest[name] = { version, license };
  for (const file of files) {
    // The suffix .mjs marks every vendored module, and excludes it from formatting.
    const outputName = basename(file).replace(/\.js$/, ".mjs");
    await cp(join(packageDirectory, file), join(vendorDirectory, basename(name), outputName));
  }
}
await writeFile(join(vendorDirectory, "manifest.json"), `${JSON.stringify(manifest, null, 2)}\n`);
