// Prepares the npm package's dist/ folder: empties the folder, and copies in the WebAssembly and the licences.
// The `prepack` script of package.json runs this file from its own folder, and then runs tsc to write the rest.

import { copyFileSync, mkdirSync, rmSync } from "node:fs";
import { basename } from "node:path";

rmSync("dist", { recursive: true, force: true });
mkdirSync("dist");
for (const file of ["web/client/tickback.wasm", "LICENSE-MIT", "LICENSE-APACHE"]) {
  copyFileSync(`../../${file}`, `dist/${basename(file)}`);
}
