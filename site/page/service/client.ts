// Calls `grader/server/web/api.py`.
import { t } from "../ui/text.ts";
import { fields, parseJson } from "../storage/work.ts";

const PATIENCE_MS = 60_000;
const MOST_KEPT_ALIVE = 15_000;

/** A call that did not succeed. With no answer at all, `status` is 0. */
export class Failure extends Error {
  constructor(readonly status: number, readonly code = "", readonly detail = "") {
    super(detail);
  }

  /** Whether the same call would fail again. Only our own server's word counts, not a proxy's. */
  get isFinal(): boolean {
    return this.code !== "" && this.status < 500 && ![401, 429].includes(this.status);
  }

  get reason(): string {
    const known: Record<string, string> = {
      bad_token: t("service_bad_token"),
      closed: t("service_closed"),
      no_attempts: t("service_no_attempts"),
    };
    return known[this.code] ?? (this.detail || t("service_unreachable"));
  }
}

export class Client {
  constructor(readonly server: URL, readonly token: string, readonly onRevoked = () => {}) {}

  async text(path: string, init: RequestInit = {}): Promise<string> {
    let response: Response, text: string;
    try {
      response = await fetch(new URL(`api/${path}`, this.server), {
        ...init,
        headers: { ...init.headers, Authorization: `Bearer ${this.token}` },
        signal: AbortSignal.timeout(PATIENCE_MS),
        // So that a save can outlive its tab. Browsers allow it only for small bodies.
        keepalive: typeof init.body === "string" && init.body.length < MOST_KEPT_ALIVE,
      });
      text = await response.text();
    } catch {
      throw new Failure(0);
    }
    if (response.ok) return text;
    const { code = "", detail = "" } = fields(parseJson(text));
    if (code === "bad_token") this.onRevoked();
    throw new Failure(response.status, String(code), String(detail));
  }

  async json<T>(path: string, init?: RequestInit): Promise<T> {
    const answer = parseJson(await this.text(path, init));
    // A network's own sign-in page may answer 200 to anything.
    if (!answer) throw new Failure(0);
    return answer as T;
  }
}

export const labPath = (slug: string, part: string) => `labs/${encodeURIComponent(slug)}/${part}`;

/** For `catch`: a failed call as a value. Any other error is a bug, and goes on up. */
export function failure(error: unknown): Failure {
  if (error instanceof Failure) return error;
  throw error;
}
