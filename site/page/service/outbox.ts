// Hand-ins that have no receipt yet. Each is stored before it is sent and removed only after its
// receipt, and its idempotency key lets the server ignore a repeat, so it arrives exactly once.
import { ApiError, asApiError, type Client, labPath } from "./client.ts";
import {
  isPersisted,
  namesWithPrefix,
  onOtherTab,
  read,
  remove,
  withLock,
  write,
} from "./storage.ts";

export interface PendingHandIn {
  key: string;
  student: string;
  lab: string;
  notebook: string;
  madeAt: number;
  refusal?: Pick<ApiError, "status" | "code" | "detail">;
}

export interface Receipt {
  id: string;
  lab: string;
  received_at: string;
  sha256: string;
}

const PREFIX = "outbox:";
const FIRST_PAUSE_MS = 3000;
const MAX_PAUSE_MS = 60_000;

/** Sends "change". */
export class Outbox extends EventTarget {
  /** Why the last try failed. */
  lastError: ApiError | undefined;
  onReceipt: (receipt: Receipt, handIn: PendingHandIn) => void = () => {};

  #pause = FIRST_PAUSE_MS;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(readonly client: Client, readonly student: string) {
    super();
    addEventListener("online", () => this.send());
    addEventListener("beforeunload", (event) => this.isAtRisk && event.preventDefault());
    onOtherTab(PREFIX, () => this.#changed());
  }

  /** Oldest first. */
  get pending(): PendingHandIn[] {
    return namesWithPrefix(PREFIX).flatMap((name) => read<PendingHandIn>(name) ?? [])
      .filter(({ student }) => student === this.student)
      .sort((a, b) => a.madeAt - b.madeAt);
  }

  /** Whether closing the tab would lose a hand-in. */
  get isAtRisk(): boolean {
    return this.pending.some(({ key }) => !isPersisted(PREFIX + key));
  }

  add(lab: string, notebook: string): Promise<void> {
    const last = this.pending.findLast((handIn) => handIn.lab === lab);
    if (last?.notebook === notebook) return this.retry(last);
    const key = crypto.getRandomValues(new Uint32Array(4)).join("-");
    return this.retry({ key, student: this.student, lab, notebook, madeAt: Date.now() });
  }

  retry(handIn: PendingHandIn): Promise<void> {
    write(PREFIX + handIn.key, { ...handIn, refusal: undefined });
    this.lastError = undefined;
    this.#changed();
    return this.send();
  }

  discard({ key }: PendingHandIn): void {
    remove(PREFIX + key);
    this.#changed();
  }

  send(): Promise<void> {
    return withLock(PREFIX, async () => {
      clearTimeout(this.#timer);
      this.lastError = undefined;
      for (const handIn of this.pending.filter(({ refusal }) => !refusal)) {
        this.lastError ??= await this.#deliver(handIn);
      }
      this.#pause = this.lastError ? Math.min(2 * this.#pause, MAX_PAUSE_MS) : FIRST_PAUSE_MS;
      // Jitter, so that a whole class does not retry at the same moment.
      const wait = this.#pause * (0.5 + Math.random() / 2);
      if (this.lastError && this.lastError.status !== 401) {
        this.#timer = setTimeout(() => this.send(), wait);
      }
      this.#changed();
    });
  }

  async #deliver(handIn: PendingHandIn): Promise<ApiError | undefined> {
    const body = new FormData();
    body.set("made_at", new Date(handIn.madeAt).toISOString());
    body.set("file", new Blob([handIn.notebook]), `${handIn.lab}.ipynb`);
    const request = { method: "POST", body, headers: { "Idempotency-Key": handIn.key } };
    try {
      const receipt = await this.client.json<Receipt>(labPath(handIn.lab, "submissions"), request);
      if (!receipt.sha256) return new ApiError(0);
      remove(PREFIX + handIn.key);
      this.onReceipt(receipt, handIn);
    } catch (error) {
      const { isFinal, status, code, detail } = asApiError(error);
      if (!isFinal) return asApiError(error);
      write(PREFIX + handIn.key, { ...handIn, refusal: { status, code, detail } });
    }
  }

  #changed(): void {
    this.dispatchEvent(new Event("change"));
  }
}
