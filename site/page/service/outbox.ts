// Hand-ins that have no receipt yet. Each is stored before it is sent and removed only after its
// receipt, and its key lets the server know it again, so it arrives exactly once.
import { type Client, Failure, failure, labPath } from "./client.ts";
import { forget, inTurn, lasts, namesFrom, onOtherTab, read, write } from "./storage.ts";

export interface Parcel {
  key: string;
  student: string;
  lab: string;
  notebook: string;
  madeAt: number;
  refusal?: Pick<Failure, "status" | "code" | "detail">;
}

export interface Receipt {
  id: string;
  lab: string;
  received_at: string;
  sha256: string;
}

const START = "outbox:";
const FIRST_PAUSE_MS = 3000;
const LONGEST_PAUSE_MS = 60_000;

/** Sends "change". */
export class Outbox extends EventTarget {
  /** Why the last try failed. */
  hitch: Failure | undefined;
  onReceipt: (receipt: Receipt, parcel: Parcel) => void = () => {};

  #pause = FIRST_PAUSE_MS;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(readonly client: Client, readonly student: string) {
    super();
    addEventListener("online", () => this.send());
    addEventListener("beforeunload", (event) => this.isAtRisk && event.preventDefault());
    onOtherTab(START, () => this.#changed());
  }

  /** Oldest first. */
  get parcels(): Parcel[] {
    return namesFrom(START).flatMap((name) => read<Parcel>(name) ?? [])
      .filter(({ student }) => student === this.student)
      .sort((a, b) => a.madeAt - b.madeAt);
  }

  /** Whether closing the tab would lose one. */
  get isAtRisk(): boolean {
    return this.parcels.some(({ key }) => !lasts(START + key));
  }

  add(lab: string, notebook: string): Promise<void> {
    const last = this.parcels.findLast((parcel) => parcel.lab === lab);
    if (last?.notebook === notebook) return this.retry(last);
    const key = crypto.getRandomValues(new Uint32Array(4)).join("-");
    return this.retry({ key, student: this.student, lab, notebook, madeAt: Date.now() });
  }

  retry(parcel: Parcel): Promise<void> {
    write(START + parcel.key, { ...parcel, refusal: undefined });
    this.hitch = undefined;
    this.#changed();
    return this.send();
  }

  discard({ key }: Parcel): void {
    forget(START + key);
    this.#changed();
  }

  send(): Promise<void> {
    return inTurn(START, async () => {
      clearTimeout(this.#timer);
      this.hitch = undefined;
      for (const parcel of this.parcels.filter(({ refusal }) => !refusal)) {
        this.hitch ??= await this.#deliver(parcel);
      }
      this.#pause = this.hitch ? Math.min(2 * this.#pause, LONGEST_PAUSE_MS) : FIRST_PAUSE_MS;
      // At random, so that a class does not come back all at once.
      const wait = this.#pause * (0.5 + Math.random() / 2);
      if (this.hitch && this.hitch.status !== 401) {
        this.#timer = setTimeout(() => this.send(), wait);
      }
      this.#changed();
    });
  }

  async #deliver(parcel: Parcel): Promise<Failure | undefined> {
    const body = new FormData();
    body.set("made_at", new Date(parcel.madeAt).toISOString());
    body.set("file", new Blob([parcel.notebook]), `${parcel.lab}.ipynb`);
    const request = { method: "POST", body, headers: { "Idempotency-Key": parcel.key } };
    try {
      const receipt = await this.client.json<Receipt>(labPath(parcel.lab, "submissions"), request);
      if (!receipt.sha256) return new Failure(0);
      forget(START + parcel.key);
      this.onReceipt(receipt, parcel);
    } catch (error) {
      const { isFinal, status, code, detail } = failure(error);
      if (!isFinal) return failure(error);
      write(START + parcel.key, { ...parcel, refusal: { status, code, detail } });
    }
  }

  #changed(): void {
    this.dispatchEvent(new Event("change"));
  }
}
