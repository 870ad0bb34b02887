// Bundles each file in `entries/` and copies the static folders. `tools/bundle.py` runs it.
import { cp, readdir } from "node:fs/promises";
import { build, stop } from "esbuild";

const [outdir] = Deno.args;
const SOURCE_ONLY = ["entries", "host", "page", "styles", "node_modules"];

await build({
  entryPoints: (await readdir("entries")).map((name) => `entries/${name}`),
  outdir,
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  legalComments: "eof",
  external: ["node:*"],
  logLevel: "warning",
});
await stop();

for (const entry of await readdir(".", { withFileTypes: true })) {
  if (entry.isDirectory() && !SOURCE_ONLY.includes(entry.name)) {
    await cp(entry.name, `${outdir}/${entry.name}`, { recursive: true });
  }
}
await cp("node_modules/pyodide/pyodide-lock.json", `${outdir}/pyodide-lock.json`);
