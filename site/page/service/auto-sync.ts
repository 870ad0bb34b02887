// When a lab's page syncs its work, and what it says about that.
import type { WorkStore } from "../storage/store.ts";
import { byId, el } from "../ui/dom.ts";
import { notify } from "../ui/notices.ts";
import { t } from "../ui/text.ts";
import { asApiError } from "./client.ts";
import type { Panel, Session } from "./sign-in.ts";
import { Sync, type SyncEvent } from "./sync.ts";

const SEND_AFTER_MS = 5000;
const RETRY_AFTER_MS = 30_000;

function showEvent(event: SyncEvent): void {
  const text = event === "conflict" ? t("service_conflict") : t("service_updated");
  const actions = { [t("versions")]: () => byId("show-versions").click() };
  notify({ topic: "sync", text, actions, problem: event === "conflict" });
}

export function startAutoSync({ client, student }: Session, store: WorkStore): Panel {
  const sync = new Sync(client, student, store, showEvent);
  const state = el("p", { id: "sync-state", class: "muted" });
  let timer: ReturnType<typeof setTimeout> | undefined;

  function show(synced: boolean, reason = ""): void {
    state.dataset.synced = String(synced);
    state.textContent = synced ? t("service_synced") : `${t("service_not_synced")} ${reason}`;
  }

  async function exchange(fetchFirst: boolean): Promise<boolean> {
    clearTimeout(timer);
    timer = undefined;
    const error = await sync.exchange(fetchFirst).catch(asApiError);
    const synced = !error && !sync.hasUnsentChanges;
    show(synced, error?.reason);
    if (error && error.status !== 401) timer ??= setTimeout(exchange, RETRY_AFTER_MS, true);
    return synced;
  }

  store.addEventListener("change", () => {
    if (timer !== undefined || !sync.hasUnsentChanges) return;
    show(false);
    timer = setTimeout(exchange, SEND_AFTER_MS, false);
  });
  document.addEventListener("visibilitychange", () => exchange(!document.hidden));
  for (const type of ["online", "focus"]) addEventListener(type, () => exchange(true));
  exchange(true);
  return { content: [state], flush: () => exchange(false) };
}
