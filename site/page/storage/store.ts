// Saves a lab's work. localStorage is synchronous, so a keystroke is stored before a tab can die.
import { page, root } from "../ui/page-data.ts";
import {
  combine,
  fields,
  FORMAT,
  joinAnswers,
  parseJson,
  readVersions,
  readWork,
  thin,
  type Version,
  type Work,
} from "./work.ts";

const PREFIX = "foldlab:work:";

export function storageKeys(slug: string): [work: string, versions: string] {
  // Course ids are often the same by default, so the site's path is part of the key.
  const place = JSON.stringify([page.course, root.pathname, slug]);
  return [PREFIX + place, `foldlab:versions:${place}`];
}

/** Sends "change" after any change, and "conflict" when another tab's code was set aside. */
export class WorkStore extends EventTarget {
  work = readWork({});
  /** Whether the browser refused the last read or write. All is then still here in memory. */
  failing = false;

  readonly #key: string;
  readonly #versionsKey: string;
  #seen: string | null = null;
  #unsaved: Partial<Work> = {};
  #unsavedVersions: Version[] = [];
  #typedHere = false;

  constructor(readonly slug: string) {
    super();
    [this.#key, this.#versionsKey] = storageKeys(slug);
    this.#attempt(() => this.#pull());
  }

  /** Follow other tabs, and find out now whether this browser will save anything. */
  watch(spare: string): void {
    const refresh = () => {
      if (!this.failing) this.#attempt(() => this.#pull());
      this.dispatchEvent(new Event("change"));
    };
    addEventListener("storage", ({ key }) => key === this.#key && refresh());
    addEventListener("pageshow", refresh);
    this.#attempt(() => {
      localStorage.setItem("foldlab:probe", spare);
      localStorage.removeItem("foldlab:probe");
    });
  }

  /** Call `show` now and after each change. */
  subscribe(show: (work: Work) => void): void {
    this.addEventListener("change", () => show(this.work));
    show(this.work);
  }

  get hasUnsavedWork(): boolean {
    return Object.keys(this.#unsaved).length > 0;
  }

  update(patch: Partial<Work>): void {
    this.#unsaved = { ...this.#unsaved, ...patch, savedAt: Date.now() };
    this.work = { ...this.work, ...this.#unsaved };
    this.#typedHere ||= "code" in patch;
    this.#attempt(() => {
      this.#pull();
      const text = JSON.stringify({ format: FORMAT, ...this.work });
      localStorage.setItem(this.#key, text);
      this.#seen = text;
      this.#unsaved = {};
      this.#writeVersions();
    });
    this.dispatchEvent(new Event("change"));
  }

  get versions(): Version[] {
    let stored: Version[] = [];
    try {
      stored = readVersions(JSON.parse(localStorage.getItem(this.#versionsKey)!)?.versions);
    } catch { /* `failing` tells of blocked storage, and damaged versions cannot be offered */ }
    return thin([...this.#unsavedVersions, ...stored]);
  }

  keep(reason: Version["reason"], code = this.work.code): void {
    if (!code?.trim()) return;
    this.#unsavedVersions = thin([{ at: Date.now(), reason, code }, ...this.#unsavedVersions]);
    try {
      this.#writeVersions();
    } catch {
      this.failing = true;
      this.dispatchEvent(new Event("change"));
    }
  }

  /** Take in work from a file or another device. The code that it replaces becomes a version. */
  adopt(theirs: Work, versions: Version[] = []): void {
    this.#unsavedVersions.push(...versions);
    this.keep("import", theirs.code);
    this.keep("replaced");
    this.update(combine(this.work, theirs));
  }

  /** The newest work on this lab under another path or course id, as after a site has moved. */
  findMoved(): { path: string; work: Work } | undefined {
    try {
      return Object.keys(localStorage).filter((key) => key.startsWith(PREFIX)).flatMap((key) => {
        const [course, path, slug] = JSON.parse(key.slice(PREFIX.length));
        if (slug !== this.slug || (course === page.course) === (path === root.pathname)) return [];
        return [{ path, work: readWork(JSON.parse(localStorage.getItem(key)!)) }];
      }).filter(({ work }) => work.code).sort((a, b) => b.work.savedAt - a.work.savedAt)[0];
    } catch {
      return undefined;
    }
  }

  /** Lay this tab's unsaved changes over whatever another tab has stored. */
  #pull(): void {
    const text = localStorage.getItem(this.#key);
    if (text === null || text === this.#seen) return;
    const stored = fields(parseJson(text));
    if (stored.format !== FORMAT) {
      this.keep("unreadable", text);
    } else {
      const theirs = readWork(stored);
      if (theirs.code !== this.work.code && theirs.code !== null) {
        if ("code" in this.#unsaved) {
          this.keep("tab", theirs.code);
          this.dispatchEvent(new Event("conflict"));
        } else if (this.#typedHere) {
          this.keep("tab");
          this.#typedHere = false;
        }
      }
      if (this.#unsaved.answers) {
        const base = readWork(parseJson(this.#seen ?? "")).answers;
        this.#unsaved.answers = joinAnswers(this.#unsaved.answers, theirs.answers, base);
      }
      this.work = { ...theirs, ...this.#unsaved };
    }
    this.#seen = text;
  }

  #writeVersions(): void {
    if (!this.#unsavedVersions.length) return;
    const text = JSON.stringify({ format: FORMAT, versions: this.versions });
    localStorage.setItem(this.#versionsKey, text);
    this.#unsavedVersions = [];
  }

  #attempt(access: () => void): void {
    try {
      access();
      this.failing = false;
    } catch {
      this.failing = true;
    }
  }
}
