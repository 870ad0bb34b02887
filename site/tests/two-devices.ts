// For `tests/server/test_two_devices.py`: a learner does anything, in any order, on two devices with
// wrong clocks and bad connections. The page's own modules talk to a real server, and a model that
// knows only which text was typed over which says what must hold.
import { newStorage, setGlobal } from "./fake-page.ts";
import { handInOf, takeFile } from "../page/notebook/files/hand-in-file.ts";
import { readNotebook } from "../page/notebook/files/read-ipynb.ts";
import { signIn } from "../page/service/account.ts";
import type { AttemptHistory } from "../page/service/attempts.ts";
import { Client } from "../page/service/client.ts";
import { Outbox } from "../page/service/outbox.ts";
import { submit } from "../page/service/submit.ts";
import { Sync } from "../page/service/sync.ts";
import { Terms } from "../page/service/terms.ts";
import { conflictsOf, fingerprint } from "../page/storage/merge.ts";
import { splitPart, valuesOf } from "../page/storage/parts.ts";
import { WorkStore } from "../page/storage/store.ts";
import { readWork, type Work } from "../page/storage/work.ts";
import { lab, page } from "../page/ui/page-data.ts";
import { equal, fc, ok } from "./support.ts";

const given: { url: string; tokens: string[]; seed: number; texts: Record<string, string> } =
  await new Response(Deno.stdin.readable).json();
page.interface = given.texts;

const PARTS = ["code", "files/utils.py", "answers/when", "examples/one"];
const HOUR = 3_600_000;
const real = { fetch, now: Date.now, setTimeout };
const sleep = (ms: number) => new Promise((resolve) => real.setTimeout(resolve, ms));
setGlobal("setTimeout", () => 0); // the steps say when anything is tried again

type Link = "online" | "offline" | "answers lost" | "requests delayed";
const anyLink = fc.constantFrom<Link>(
  "online",
  "online",
  "offline",
  "offline",
  "answers lost",
  "requests delayed",
);
const anyStep = fc.record({
  device: fc.nat(1),
  action: fc.constantFrom(
    ...["type", "type", "hand in", "sync", "sync", "send"] as const,
    ...Array(5).fill("type and hand in") as "type and hand in"[],
    ...["send", "export", "import", "import and undo", "download", "upload"] as const,
    ...["type while syncing", "choose", "reload", "correct the clock", "deliver late"] as const,
  ),
  part: fc.constantFrom("code", "code", ...PARTS),
  link: anyLink,
  pick: fc.nat(9),
});
type Step = typeof anyStep extends fc.Arbitrary<infer T> ? T : never;

const seen = new Map<string, number>();
const note = (event: string) => seen.set(event, (seen.get(event) ?? 0) + 1);
const textOf = (work: Work, part: string) => String(valuesOf(work).get(part) ?? "");

class Model {
  readonly #ancestors = new Map<string, Set<string>>();
  /** Texts that the learner brought back on purpose, and that are therefore both old and new. */
  readonly revived = new Set<string>();
  readonly givenUp = new Set<string>();
  readonly typed: [part: string, text: string][] = [];

  type(part: string, old: string, text: string): void {
    this.#ancestors.set(text, new Set([old, ...this.#ancestors.get(old) ?? []]));
    this.givenUp.add(old);
    this.typed.push([part, text]);
  }

  decide(over: string[], text: string): void {
    for (const each of over) if (each !== text) this.givenUp.add(each);
    this.revived.add(text).add(text.startsWith("text_") ? text : ""); // a starter reads as ""
  }

  areRivals(a: string, b: string): boolean {
    const lineage = [a, b].flatMap((text) => [text, ...this.#ancestors.get(text) ?? []]);
    return a !== b && !lineage.some((text) => this.revived.has(text));
  }

  isOlder(text: string, than: string): boolean {
    const isPlain = text !== than && !this.revived.has(text) && !this.revived.has(than);
    return isPlain && (text === "" || Boolean(this.#ancestors.get(than)?.has(text)));
  }
}

class Device {
  readonly storage = newStorage();
  store!: WorkStore;
  sync!: Sync;
  terms!: Terms;
  outbox!: Outbox;

  constructor(public clockError: number) {}

  use(): this {
    setGlobal("localStorage", this.storage);
    Date.now = () => real.now() + this.clockError;
    return this;
  }

  load(token: string): void {
    const client = new Client(token);
    this.store = new WorkStore(lab.slug);
    this.sync = new Sync(client, "s", this.store);
    this.terms = new Terms(client, "s", lab.slug);
    this.outbox = new Outbox(client, "s", () => this.sync.exchange());
  }
}

class Story {
  readonly model = new Model();
  readonly devices: Device[];
  readonly exports: string[] = [];
  readonly notebooks: string[] = [];
  readonly delayed: (() => Promise<unknown>)[] = [];
  /** The number of the step at which each hand-in was made, by its key. */
  readonly pressedAt = new Map<string, number>();
  /** In order of arrival. */
  readonly arrived: { id: string; key: string; program: string[]; superseded: boolean }[] = [];
  link: Link = "online";
  meanwhile = () => {};
  stepNumber = 0;
  requests = 0;
  slowest = 0;
  judged = 0;
  counting: Story["arrived"][number] | undefined;

  constructor(readonly token: string, clockErrors: number[]) {
    this.devices = clockErrors.map((hours) => new Device(hours * HOUR));
    setGlobal("fetch", (url: URL, init: RequestInit) => {
      this.requests++;
      return this.request(url, init).finally(() => this.requests--);
    });
  }

  async request(url: URL, init: RequestInit): Promise<Response> {
    const key = new Headers(init.headers).get("Idempotency-Key") ?? "";
    const deliver = async () => {
      const started = real.now();
      const response = await real.fetch(new URL(url.pathname, given.url), init);
      const text = await response.text();
      this.slowest = Math.max(this.slowest, real.now() - started);
      ok(response.status < 500 && response.status !== 429, text);
      if (key && response.ok && !this.arrived.some((each) => each.key === key)) {
        const notebook = await ((init.body as FormData).get("file") as Blob).text();
        const { code, files } = readNotebook(notebook, ["utils.py"])!;
        const program = [code, files["utils.py"]!].map((text) =>
          text.startsWith("text_") ? text : ""
        );
        this.arrived.push({ ...JSON.parse(text), key, program });
      }
      return new Response(text, response);
    };
    if (this.link === "requests delayed" && init.method) this.delayed.push(deliver);
    const isSent = this.link === "online" || this.link === "answers lost";
    const response = isSent ? await deliver() : undefined;
    this.meanwhile();
    if (response && (this.link === "online" || !init.method)) return response;
    throw new TypeError("no connection");
  }

  async settle(): Promise<void> {
    do await sleep(1); while (this.requests);
  }

  async ask<T>(what: string): Promise<T> {
    const headers = { Authorization: `Bearer ${this.token}` };
    return (await real.fetch(`${given.url}api/labs/${lab.slug}/${what}`, { headers })).json();
  }

  async tell(steps: Step[]): Promise<void> {
    for (const device of this.devices) {
      device.use();
      signIn({ token: this.token, student: "s", name: "" }, false);
      device.load(this.token);
      await device.terms.refresh();
    }
    for (const step of steps) await this.take(step);
    const calm = { part: "code", link: "online", pick: 0 } as const;
    for (const action of ["deliver late", "send", "sync", "sync"] as const) {
      for (const device of [0, 1]) await this.take({ ...calm, device, action });
    }
    await this.checkTheEnd();
  }

  async take(step: Step): Promise<void> {
    const device = this.devices[step.device]!.use(), before = device.store.work;
    this.stepNumber++;
    this.link = step.link;
    await this.act(device, step);
    await this.settle();
    const { work } = device.store;
    for (const part of PARTS) {
      ok(!this.model.isOlder(textOf(work, part), textOf(before, part)), `${part} went back`);
    }
    for (const { rivals } of conflictsOf(work)) {
      const texts = rivals.map(({ value }) => String(value ?? "")).filter(Boolean);
      ok(!texts.some((a) => texts.some((b) => this.model.isOlder(a, b))), "a false conflict");
      note("conflict");
    }
    ok(device.outbox.pending.length <= 1, "a replaced hand-in still waits");
    await this.checkArrivals();
  }

  async act(device: Device, { action, part, pick }: Step): Promise<unknown> {
    const { store } = device, chosen = <T>(list: T[]) => list[pick % list.length];
    switch (action) {
      case "type":
        return this.type(store, part);
      case "type while syncing":
        this.meanwhile = () => {
          this.meanwhile = () => {};
          this.type(store, part);
        };
        return device.sync.exchange();
      case "sync":
        return device.sync.exchange(pick < 5);
      case "send":
        return device.outbox.send();
      case "type and hand in":
        this.type(store, part);
        return this.handIn(device);
      case "hand in":
        return this.handIn(device);
      case "export":
        return this.exports.push(JSON.stringify(store.work));
      case "import":
      case "import and undo": {
        const fresh = JSON.stringify(this.devices.find((other) => other !== device)!.store.work);
        return this.import(store, chosen([fresh, ...this.exports])!, action !== "import");
      }
      case "download":
        return this.notebooks.push(handInOf(store));
      case "upload":
        return this.upload(store, chosen(this.notebooks));
      case "choose": {
        const conflict = chosen(conflictsOf(store.work));
        if (!conflict) return;
        const texts = conflict.rivals.map(({ value }) => String(value ?? ""));
        this.model.decide(texts, chosen(texts)!);
        return store.choose(conflict.part, chosen(conflict.rivals)!.value);
      }
      case "reload":
        return device.load(this.token);
      case "correct the clock":
        return device.clockError = 0;
      case "deliver late":
        for (const deliver of this.delayed.splice(0).reverse()) await deliver();
    }
  }

  type(store: WorkStore, part: string): void {
    const text = `text_${this.stepNumber} = 1`, [field, id] = splitPart(part);
    this.model.type(part, textOf(store.work, part), text);
    store.update(id ? { [field]: { [id]: text } } : { code: text, starter: lab.starter });
  }

  /** Whatever a file displaces, or cannot displace, can still be found. */
  expectKept(store: WorkStore, ...copies: Work[]): void {
    for (const part of PARTS) {
      const versions = store.versions.map(({ code }) => code);
      const kept = ["", "starter = 0", "helper = 0", textOf(store.work, part), ...versions];
      for (const copy of copies) ok(kept.includes(textOf(copy, part)), `${part} was destroyed`);
    }
  }

  rivalsOf(work: Work, part: string): string[] {
    const rivals = work.edits[part]?.slice(1).map(({ value }) => String(value ?? "")) ?? [];
    return [textOf(work, part), ...rivals];
  }

  import(store: WorkStore, file: string, thenUndo: boolean): void {
    const before = store.work, theirs = readWork(JSON.parse(file));
    const undo = store.importWork(theirs), after = store.work;
    this.expectKept(store, before, theirs);
    for (const part of PARTS) {
      if (this.model.isOlder(textOf(theirs, part), textOf(before, part))) note("older import");
      // Importing again what was undone is a decision too.
      if (before.edits[part]?.[0]?.undid) {
        this.model.decide([textOf(before, part)], textOf(after, part));
      }
    }
    if (!undo || !thenUndo) return;
    undo();
    note("undo");
    for (const part of PARTS) {
      equal(textOf(store.work, part), textOf(before, part));
      const [was, now] = [this.rivalsOf(after, part), this.rivalsOf(store.work, part)];
      if (was.join() === this.rivalsOf(before, part).join()) continue;
      this.model.decide(was.filter((text) => !now.includes(text)), textOf(before, part));
    }
    this.expectKept(store, after);
  }

  upload(store: WorkStore, notebook: string | undefined): void {
    if (!notebook) return;
    const before = store.work, file = readNotebook(notebook, ["utils.py"])!;
    takeFile(store, file);
    for (const [part, starter] of [["code", "starter = 0"], ["files/utils.py", "helper = 0"]]) {
      const [was, given] = [textOf(before, part!), textOf(file, part!)];
      // Only the starter gives way to an older text.
      if (!was || was === starter) this.model.decide(this.rivalsOf(before, part!), given);
      else if (this.model.isOlder(given, was)) equal(textOf(store.work, part!), was);
    }
    this.expectKept(store, before, file);
  }

  async handIn(device: Device): Promise<void> {
    // A device knows the server's time only to within one request.
    await sleep(this.slowest);
    const refusal = await submit(
      device.sync,
      device.terms,
      device.outbox,
      () => Promise.resolve(true),
    );
    if (refusal) return void note("not offered");
    this.pressedAt.set(device.outbox.pending[0]!.key, this.stepNumber);
    await this.settle();
    if (this.link !== "online") return;
    const { work } = await this.ask<{ work: unknown }>("work");
    equal(fingerprint(readWork(work)), fingerprint(device.store.work), "the draft was not synced");
    ok(device.outbox.pending.every(({ refusal }) => refusal?.status === 202), "offered in vain");
  }

  async checkArrivals(): Promise<void> {
    if (this.judged === this.arrived.length) return;
    for (const next of this.arrived.slice(this.judged)) {
      const { counting, model } = this;
      const pairs = next.program.map((text, at) => [text, counting?.program[at] ?? ""] as const);
      const areNewer = pairs.map(([mine, theirs]) => model.isOlder(theirs, mine));
      const areAlike = pairs.map(([mine, theirs]) => mine === theirs && !model.revived.has(mine));
      if (!counting) ok(!next.superseded);
      else if (pairs.some(([mine, theirs]) => model.isOlder(mine, theirs))) {
        ok(next.superseded, "older work displaced newer");
        note("older hand-in");
      } else if (areNewer.includes(true) && pairs.every((_, at) => areNewer[at] || areAlike[at])) {
        ok(!next.superseded, "newer work does not count");
        note("newer hand-in");
      } else if (
        pairs.some(([mine, theirs]) =>
          model.areRivals(mine, theirs) && !model.isOlder(theirs, mine)
        )
      ) {
        const isLater = this.pressedAt.get(next.key)! > this.pressedAt.get(counting.key)!;
        ok(isLater || next.superseded, "an earlier hand-in displaced a later one");
        note(next.superseded ? "earlier rival hand-in" : "later rival hand-in");
      }
      if (!next.superseded) this.counting = next;
    }
    this.judged = this.arrived.length;
    const history = await this.ask<AttemptHistory>("submissions");
    equal(history.counting, this.counting!.id);
    equal(history.submissions.length, this.arrived.length);
    equal(history.attempts_used, this.arrived.filter(({ superseded }) => !superseded).length);
  }

  async checkTheEnd(): Promise<void> {
    const work = readWork((await this.ask<{ work: unknown }>("work")).work);
    for (const { store, sync, outbox } of this.devices.values().map((device) => device.use())) {
      for (const part of PARTS) equal(this.rivalsOf(store.work, part), this.rivalsOf(work, part));
      ok(!sync.hasUnsentChanges && outbox.pending.every(({ refusal }) => refusal));
    }
    for (const [part, text] of this.model.typed) {
      ok(this.model.givenUp.has(text) || this.rivalsOf(work, part).includes(text), `lost ${text}`);
    }
  }
}

const anyClockErrors = fc.array(fc.constantFrom<number>(0, 1, -1, 9000, -9000), {
  minLength: 2,
  maxLength: 2,
});
const step = (device: number, action: Step["action"], link: Link = "online"): Step => (
  { device, action, link, part: "code", pick: 0 }
);
const stories = [
  // A draft waits on one device, while finished work is handed in on the other.
  [step(0, "type and hand in", "offline"), step(1, "type and hand in")],
  [
    step(0, "type and hand in", "offline"),
    step(0, "correct the clock"),
    step(1, "type and hand in"),
  ],
  // A page that missed the newer work hands in afterwards.
  [
    step(0, "type"),
    step(0, "sync"),
    step(1, "sync"),
    step(1, "type and hand in"),
    step(0, "hand in", "offline"),
  ],
  // The waiting one is the later one.
  [step(1, "type and hand in"), step(0, "type and hand in", "offline")],
];
const examples = stories.map((steps): [number[], Step[]] => [[9000, -1], steps]);
const tokens = given.tokens.values();
await fc.assert(
  fc.asyncProperty(
    anyClockErrors,
    fc.noBias(fc.array(anyStep, { minLength: 10, maxLength: 35, size: "max" })),
    (clockErrors, steps) => new Story(tokens.next().value!, clockErrors).tell(steps),
  ),
  // Each story needs a learner of its own, so a failure is reported without shrinking.
  { seed: given.seed, numRuns: given.tokens.length, endOnFailure: true, examples },
);
console.log(JSON.stringify(Object.fromEntries(seen)));
