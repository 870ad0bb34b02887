// What passes between a host and an interpreter's worker.

/** A runtime as `grader/runtime/image.py` describes it. Each string names a blob by its content. */
export interface Manifest {
  core: string;
  index: string;
  snapshot: { state: string; stubs: string; heap: string[] } | null;
  /** What the first run is known to need besides, and the size of that whole download. */
  first?: string[];
  downloadBytes?: number;
}

export interface SnapshotKit {
  state: Uint8Array;
  stubs: WebAssembly.Module;
  /** Lent to the worker, which returns it before it runs any request. */
  heap: ArrayBuffer[];
}

export interface Kit {
  core: WebAssembly.Module;
  index: Uint8Array;
  snapshot: SnapshotKit | null;
  /** Blobs that the worker need not ask for: compiled libraries, and packs of files. */
  loaded: Map<string, WebAssembly.Module | Uint8Array>;
}

export interface Role {
  /** Where other blobs come from: a folder's URL, or the host through this shared buffer. */
  supply: string | SharedArrayBuffer;
  /** Learner code runs in another worker. */
  isolated?: boolean;
  /** A snapshot will be taken. */
  recording?: boolean;
}

export type GuestFunction = "handle" | "serve" | "warm_up" | "compile_bytecode";

export type ToWorker =
  | { type: "boot"; kit: Kit; role: Role }
  | { type: "call"; name: GuestFunction; payload: Uint8Array }
  | { type: "dump" };

export type Fault = "download" | "restore" | "crash";

export type FromWorker =
  | { type: "ready"; heap: ArrayBuffer[] }
  | { type: "reply"; payload: Uint8Array }
  | { type: "fault"; fault: Fault; detail: string }
  | { type: "event"; event: string }
  | { type: "need"; blob: string }
  | { type: "downloading"; active: boolean }
  | { type: "exchange"; payload: Uint8Array };

export const encodeJson = (value: unknown) => new TextEncoder().encode(JSON.stringify(value));
export const decodeJson = <T>(bytes: Uint8Array): T => JSON.parse(new TextDecoder().decode(bytes));
export const isLibrary = (blob: string) => blob.startsWith("w");
