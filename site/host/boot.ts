// Starts Pyodide inside a worker, from a snapshot or the plain way. This takes the place of
// `loadPyodide`, which can only fetch its files itself.
import type { EmscriptenModule, LinkedLibrary, Pyodide } from "./emscripten.ts";
import { type Index, libraryBlob, mountLib } from "./files.ts";
import { type BootAssets, decodeJson } from "./messages.ts";
import type { SnapshotRecorder } from "./snapshot-recorder.ts";
import { restoreHeap, restoreLinker, type SnapshotState } from "./snapshot.ts";

const HOME = "/home/pyodide";
const ENVIRONMENT = {
  HOME,
  LANG: "C.UTF-8",
  PYTHONINSPECT: "1", // keeps the interpreter alive after main()
  PYTHONHASHSEED: "0", // sets have one order in every host
  PYTHONDONTWRITEBYTECODE: "1",
  MPLBACKEND: "agg",
};

export interface BootHooks {
  fetch(blob: string): Uint8Array;
  onRestoreFailure(error: unknown): never;
  recorder?: SnapshotRecorder;
}

export async function boot(
  assets: BootAssets,
  hooks: BootHooks,
): Promise<[Pyodide, EmscriptenModule]> {
  const { loaded, snapshot } = assets;
  const { recorder } = hooks;
  const index = decodeJson<Index>(assets.index);

  function readPack(blob: string): Uint8Array {
    if (!loaded.has(blob)) loaded.set(blob, hooks.fetch(blob));
    return loaded.get(blob) as Uint8Array;
  }

  function compile(path: string): WebAssembly.Module {
    const blob = libraryBlob(index, path);
    if (!blob) throw new Error(`${path} is not one of the runtime's libraries`);
    return loaded.get(blob) ?? new WebAssembly.Module(hooks.fetch(blob) as BufferSource);
  }

  const errorMarker = Symbol("error");
  const ignore = () => {};
  const module: EmscriptenModule = await _createPyodideModule({
    API: {
      config: {
        jsglobals: Object.create(null),
        enableRunUntilComplete: false,
        BUILD_ID: "0".repeat(64),
        _makeSnapshot: Boolean(recorder),
      },
      // Deno gets the same code paths as a browser.
      runtimeEnv: { IN_BROWSER: true, IN_BROWSER_WEB_WORKER: true },
    },
    noInitialRun: Boolean(snapshot),
    onRuntimeInitialized(this: EmscriptenModule) {
      recorder?.begin(this);
    },
    print: ignore,
    printErr: ignore,
    compileLibrary: compile,
    onLinked: (library: LinkedLibrary) => recorder?.libraries.push(library),
    onLookup: (name: string, address: number) => recorder?.lookups.push([name, address]),
    instantiateWasm(
      imports: WebAssembly.Imports,
      done: (instance: WebAssembly.Instance, core: WebAssembly.Module) => void,
    ) {
      imports.env!.Jsv_GetError_import = () => errorMarker;
      imports.env!.JsvError_Check = (value: unknown) => value === errorMarker;
      done(new WebAssembly.Instance(assets.core, imports), assets.core);
    },
    preRun: [({ FS, ENV }: EmscriptenModule) => {
      mountLib(FS, index, readPack);
      FS.mkdirTree(HOME);
      FS.chdir(HOME);
      Object.assign(ENV, ENVIRONMENT);
    }],
  });

  let restored: unknown;
  if (snapshot) {
    const state = decodeJson<SnapshotState>(snapshot.state);
    restoreHeap(module, state, snapshot.heap);
    restoreLinker(module, state, snapshot.stubs, compile, hooks.onRestoreFailure);
    const header = Uint8Array.from(atob(state.header), (letter) => letter.charCodeAt(0));
    restored = module.API.restoreSnapshot(header);
  }
  const pyodide = module.API.finalizeBootstrap(restored);
  module.API.initializeStreams(() => null, ignore, ignore);
  return [pyodide, module];
}
