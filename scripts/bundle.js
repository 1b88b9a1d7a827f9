// Builds the views into attention_core/views/bundles. They are committed, so that users need no Node.
// With --check it writes nothing, and fails if a committed bundle is out of date.
import { readFileSync } from "node:fs";
import { build } from "esbuild";
import { PARTS } from "../attention_core/views/web/app/internals.js";

/** @param {string} _ @param {keyof typeof PARTS} name */
function selector(_, name) {
  if (!(name in PARTS)) throw new Error(`:--${name} is not one of the PARTS in app/internals.js`);
  return `:is(${PARTS[name]})`;
}

/** @type {import("esbuild").Plugin} */
const partsOfStreamlit = {
  name: "parts of Streamlit",
  setup: ({ onLoad }) =>
    onLoad({ filter: /\.css$/ }, ({ path }) => ({
      contents: readFileSync(path, "utf8").replace(/:--(\w+)/g, selector),
      loader: "css",
    })),
};

const isCheck = process.argv.includes("--check");
const { outputFiles = [] } = await build({
  entryPoints: { app: "attention_core/views/web/app/index.js", run: "attention_core/views/web/offline/index.js" },
  outdir: "attention_core/views/bundles",
  bundle: true,
  plugins: [partsOfStreamlit],
  minify: true,
  preserveSymlinks: true,
  lineLimit: 400,
  target: ["es2022", "safari16"],
  write: !isCheck,
});

for (const { path, text } of outputFiles) {
  if (readFileSync(path, "utf8") === text) continue;
  console.error(`${path} is out of date. Run: npm run build`);
  process.exitCode = 1;
}
