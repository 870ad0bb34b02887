// The parts of Pyodide's Emscripten module that we use. `grader/runtime/loader.py` exposes `linker`.

export type WasmFunction = ((...args: unknown[]) => unknown) & { sig?: string; stub?: boolean };
export type Exports = Record<string, WasmFunction | WebAssembly.Global>;

export interface SharedObject {
  name: string;
  global: boolean;
  refcount: number;
  exports: Exports;
}

export interface Linker {
  table: WebAssembly.Table;
  imports: Record<string, WasmFunction>;
  addresses: Record<string, WebAssembly.Global>;
  libraries: {
    loadedLibsByName: Record<string, SharedObject>;
    loadedLibsByHandle: Record<string, SharedObject>;
  };
  relocate(exports: WebAssembly.Exports, memoryBase: number): Exports;
  publish(exports: Exports): void;
  merge(exports: Exports): void;
  wrap(fn: WasmFunction, signature?: string): WasmFunction;
  noteSlots(first: number, count: number): void;
  setSlot(slot: number, fn: WasmFunction): void;
  growMemory(bytes: number): void;
  trampolineAddress(): number;
}

export interface LinkedLibrary {
  path: string;
  module: WebAssembly.Module;
  exports: Exports;
  memoryBase: number;
  tableBase: number;
  metadata: { memorySize: number; tableSize: number; neededDynlibs: string[] };
}

export interface FileNode {
  mode: number;
  mtime: number;
  ctime: number;
  atime: number;
  usedBytes: number;
  contents: Record<string, FileNode>;
  node_ops: {
    lookup(parent: FileNode, name: string): FileNode;
    readdir(node: FileNode): string[];
    mknod(parent: FileNode, name: string, mode: number, device: number): FileNode;
  };
}

export interface FileSystem {
  mkdirTree(path: string): void;
  chdir(path: string): void;
  lookupPath(path: string): { node: FileNode };
}

export interface Pyodide {
  pyimport(name: string): Record<string, unknown>;
  setInterruptBuffer(buffer: { 0: number }): void;
}

export interface EmscriptenModule {
  linker: Linker;
  FS: FileSystem;
  ENV: Record<string, string>;
  HEAPU8: Uint8Array;
  HEAPU32: Uint32Array;
  API: {
    makeSnapshot(serialize: (held: object) => unknown): Uint8Array;
    restoreSnapshot(snapshot: Uint8Array): unknown;
    finalizeBootstrap(restored?: unknown): Pyodide;
    initializeStreams(stdin: () => null, stdout: () => void, stderr: () => void): void;
  };
  __Py_emscripten_signal_clock: number;
  ___stack_low: number;
  ___stack_high: number;
  _malloc(size: number): number;
  _free(address: number): void;
  _sbrk(increment: number): number;
}

declare global {
  /** Pyodide's loader, which the build puts in front of the worker's script. */
  function _createPyodideModule(settings: object): Promise<EmscriptenModule>;
}
