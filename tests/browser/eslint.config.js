// ESLint's rules for all of the repository's JavaScript. Code in web/ may not set HTML from strings, because the pages
// show text that players wrote. The paths are relative to the repository's root, where scripts/lint runs ESLint.

import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["**/target/", "**/node_modules/", "**/dist/"] },
  js.configs.recommended,
  {
    files: ["web/**/*.js"],
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: "error",
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "Players' names must stay text.",
        })),
      ],
    },
  },
  { ignores: ["web/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
