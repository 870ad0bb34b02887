// The part of the panel that signs a learner in and out, on a lab's page and on the front page.
import { confirmDialog } from "../ui/dialog.ts";
import { button, byId, type Child, el, setChildren } from "../ui/dom.ts";
import { notify } from "../ui/notices.ts";
import { rich, t } from "../ui/text.ts";
import * as accounts from "./account.ts";
import type { Account } from "./account.ts";
import { ApiError, Client } from "./client.ts";
import { Outbox } from "./outbox.ts";
import { onOtherTab, remove } from "./storage.ts";

export interface Session {
  student: string;
  client: Client;
  outbox: Outbox;
}

export interface Panel {
  /** What a learner sees once they are signed in. */
  content: Child[];
  /** Send what is unsent. Resolves to whether the server now has all the work. */
  flush(): Promise<boolean>;
}

export function setUpSignIn(buildPanel: (session: Session) => Panel): void {
  const slot = byId("service");
  let wasSignedIn = false;

  function showSignIn(problem = ""): void {
    const form = byId<HTMLTemplateElement>("sign-in").content.firstElementChild!.cloneNode(true);
    setChildren(slot, form).classList.remove("signed-in");
    const state = setChildren(byId("sign-in-state"), problem);
    form.addEventListener("submit", async (event) => {
      event.preventDefault();
      state.textContent = "";
      const account = await accounts.identify(byId<HTMLInputElement>("token").value);
      if (account instanceof ApiError) state.textContent = account.reason;
      else if (enter(account)) slot.querySelector("button")!.focus();
    });
  }

  function enter(account: Account): boolean {
    const mustReload = accounts.signIn(account) || wasSignedIn;
    if (mustReload) location.reload();
    else showPanel(account);
    return !mustReload;
  }

  function showPanel(account: Account): void {
    wasSignedIn = true;
    const client = new Client(account.token, () => {
      if (accounts.signedIn()?.token !== account.token) return;
      remove(accounts.ACCOUNT);
      showSignIn(t("service_bad_token"));
      notify({ topic: "account", text: t("service_signed_out"), problem: true });
    });
    const outbox = new Outbox(client, account.student);
    const panel = buildPanel({ student: account.student, client, outbox });
    const leave = async () => {
      const [saved] = await Promise.all([panel.flush(), outbox.send()]);
      const title = t("service_sign_out");
      const allSent = saved && !outbox.lastError;
      if (!allSent && !await confirmDialog(title, title, t("service_leave_unsent"))) return;
      accounts.signOut(account);
      location.reload();
    };
    const who = el(
      "p",
      { class: "account" },
      rich("service_signed_in", { name: el("strong", { dir: "auto" }, nameOf(account)) }),
      button("quiet", leave, t("service_sign_out")),
    );
    setChildren(slot, who, ...panel.content).classList.add("signed-in");
    outbox.send();
  }

  /** Sign in from a link. Its token is in the fragment, which browsers never send to a server. */
  async function followLink(): Promise<void> {
    const { hash } = location;
    if (!hash.startsWith("#token=")) return;
    history.replaceState(null, "", location.pathname + location.search);
    const account = await accounts.identify(hash);
    if (account instanceof ApiError) {
      return notify({ topic: "account", text: account.reason, problem: true });
    }
    // Anyone can send a link, and could use their own to collect a classmate's work.
    const question = rich("service_consent", { name: nameOf(account) });
    const title = t("service_sign_in");
    if (accounts.needsConsent(account) && !await confirmDialog(title, title, question)) return;
    if (accounts.signedIn()?.token !== account.token && enter(account)) {
      notify({ topic: "account", text: rich("service_signed_in", { name: nameOf(account) }) });
    }
  }

  const account = accounts.signedIn();
  if (account) showPanel(account);
  else showSignIn();
  onOtherTab(accounts.ACCOUNT, () => location.reload());
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
  addEventListener("hashchange", followLink);
  followLink();
}

const nameOf = ({ name, student }: Account) => name ? `${name} (${student})` : student;
