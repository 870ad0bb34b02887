// When a lab's page syncs its work, and what it says about that.
import { byId, el } from "../ui/dom.ts";
import { notify } from "../ui/notices.ts";
import type { WorkStore } from "../storage/store.ts";
import { t } from "../ui/text.ts";
import { failure } from "./client.ts";
import type { Room, Session } from "./sign-in.ts";
import { type News, Sync } from "./sync.ts";

const SEND_AFTER_MS = 5000;
const RETRY_AFTER_MS = 30_000;

function tell(news: News): void {
  const text = news === "conflict" ? t("service_conflict") : t("service_updated");
  const actions = { [t("versions")]: () => byId("show-versions").click() };
  notify({ topic: "sync", text, actions, problem: news === "conflict" });
}

export function followWork({ client, student }: Session, store: WorkStore): Room {
  const sync = new Sync(client, student, store, tell);
  const state = el("p", { id: "sync-state", class: "muted" });
  let timer: ReturnType<typeof setTimeout> | undefined;

  function show(synced: boolean, reason = ""): void {
    state.dataset.synced = String(synced);
    state.textContent = synced ? t("service_synced") : `${t("service_not_synced")} ${reason}`;
  }

  async function exchange(ask: boolean): Promise<boolean> {
    clearTimeout(timer);
    timer = undefined;
    const hitch = await sync.exchange(ask).catch(failure);
    const synced = !hitch && !sync.isAhead;
    show(synced, hitch?.reason);
    if (hitch && hitch.status !== 401) timer ??= setTimeout(exchange, RETRY_AFTER_MS, true);
    return synced;
  }

  store.addEventListener("change", () => {
    if (timer !== undefined || !sync.isAhead) return;
    show(false);
    timer = setTimeout(exchange, SEND_AFTER_MS, false);
  });
  document.addEventListener("visibilitychange", () => exchange(!document.hidden));
  for (const type of ["online", "focus"]) addEventListener(type, () => exchange(true));
  exchange(true);
  return { content: [state], leave: () => exchange(false) };
}
