import js from "@eslint/js";
import globals from "globals";

export default [
  // The assets that are named here are older than this check.
  { ignores: ["target/", "crates/report/assets/{charts,data,dom,maps,plot}.js"] },
  js.configs.recommended,
  {
    // The page joins these into one script. Each lists the names that it takes and gives.
    files: ["crates/report/assets/*.js"],
    languageOptions: { sourceType: "script", globals: globals.browser },
    rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" },
  },
];
