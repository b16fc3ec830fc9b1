// Starts dist/ afresh, with the files that tsc does not write.

import { copyFileSync, mkdirSync, rmSync } from "node:fs";
import { basename } from "node:path";

rmSync("dist", { recursive: true, force: true });
mkdirSync("dist");
for (const file of ["web/client/tickback.wasm", "LICENSE-MIT", "LICENSE-APACHE"]) {
  copyFileSync(`../../${file}`, `dist/${basename(file)}`);
}
