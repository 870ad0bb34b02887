// Bundles each file in `entries/` and copies the static folders. `tools/bundle.py` runs it.
import { cp, readdir, writeFile } from "node:fs/promises";
import { basename, parse } from "node:path";
import { build, type BuildOptions, stop } from "esbuild";

const [outdir] = Deno.args;
const SOURCE_ONLY = ["entries", "host", "page", "styles", "node_modules"];

const options = {
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  legalComments: "eof",
  external: ["node:*"],
  logLevel: "warning",
} satisfies BuildOptions;

async function filesIn(folder: string): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true });
  return entries.filter((entry) => entry.isFile()).map((entry) => `${folder}/${entry.name}`);
}

await build({ ...options, entryPoints: await filesIn("entries"), outdir });

// The page's files share code and are named by content. `page.json` tells the site builder each
// entry's file, followed by those that it cannot start without.
const { metafile: { outputs } } = await build({
  ...options,
  entryPoints: await filesIn("entries/page"),
  outdir: `${outdir}/page`,
  splitting: true,
  entryNames: "[name]-[hash]",
  metafile: true,
});
const byName = new Map(Object.entries(outputs).map(([path, output]) => [basename(path), output]));

function withImports(name: string): string[] {
  const imports = byName.get(name)!.imports.filter(({ kind }) => kind === "import-statement");
  return [...new Set([name, ...imports.flatMap(({ path }) => withImports(basename(path)))])];
}

const entries = [...byName].flatMap(([name, { entryPoint }]) =>
  entryPoint ? [[parse(entryPoint).name, withImports(name)]] : []
);
await writeFile(`${outdir}/page.json`, JSON.stringify(Object.fromEntries(entries)));
await stop();

for (const entry of await readdir(".", { withFileTypes: true })) {
  if (entry.isDirectory() && !SOURCE_ONLY.includes(entry.name)) {
    await cp(entry.name, `${outdir}/${entry.name}`, { recursive: true });
  }
}
await cp("node_modules/pyodide/pyodide-lock.json", `${outdir}/pyodide-lock.json`);
