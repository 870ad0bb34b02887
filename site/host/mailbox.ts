// Lets a worker wait for its host without an event loop. Each worker has its own.

const [FILLED, LENGTH, CLOCK] = [0, 1, 2];
const HEADER_BYTES = 16;
const MAX_BYTES = 2 ** 29;

export class Mailbox {
  private readonly header: Int32Array;

  constructor(
    readonly buffer = new SharedArrayBuffer(HEADER_BYTES, { maxByteLength: MAX_BYTES }),
  ) {
    this.header = new Int32Array(buffer, 0, HEADER_BYTES / 4);
  }

  /** Milliseconds of processor time that the host's process has used. */
  get clock(): number {
    return Atomics.load(this.header, CLOCK);
  }

  set clock(milliseconds: number) {
    Atomics.store(this.header, CLOCK, milliseconds);
  }

  put(bytes: Uint8Array): void {
    const needed = HEADER_BYTES + bytes.length;
    if (needed > this.buffer.byteLength) this.buffer.grow(needed);
    new Uint8Array(this.buffer, HEADER_BYTES, bytes.length).set(bytes);
    Atomics.store(this.header, LENGTH, bytes.length);
    Atomics.store(this.header, FILLED, 1);
    Atomics.notify(this.header, FILLED);
  }

  take(): Uint8Array {
    while (!Atomics.exchange(this.header, FILLED, 0)) Atomics.wait(this.header, FILLED, 0);
    return new Uint8Array(this.buffer, HEADER_BYTES, Atomics.load(this.header, LENGTH)).slice();
  }
}
