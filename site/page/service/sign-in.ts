// The part of the panel that signs a learner in and out, on a lab's page and on the front page.
import { button, type Child, el, setChildren } from "../ui/dom.ts";
import { notify } from "../ui/notices.ts";
import { rich, t } from "../ui/text.ts";
import {
  ACCOUNT,
  type Account,
  identify,
  needsConsent,
  signedIn,
  signIn,
  signOut,
} from "./account.ts";
import { ApiError, asApiError, Client } from "./client.ts";
import { ask } from "./consent.ts";
import { onOtherTab, remove } from "./storage.ts";
import { Outbox } from "./outbox.ts";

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

export function setUpSignIn(
  server: URL,
  slot: HTMLElement,
  buildPanel: (session: Session) => Panel,
): void {
  let wasSignedIn = false;

  function showSignIn(problem = ""): void {
    const field = el("input", {
      type: "text",
      id: "token",
      dir: "ltr",
      required: "",
      autocomplete: "off",
      autocapitalize: "off",
      spellcheck: "false",
      "aria-describedby": "sign-in-state",
    });
    const state = el("p", { id: "sign-in-state", class: "bad", role: "alert" }, problem);
    const submit = el("button", { class: "primary" }, t("service_sign_in"));
    const form = el(
      "form",
      {},
      el("p", {}, t("service_sign_in_help")),
      el("label", { for: "token" }, t("service_token")),
      el("div", { class: "buttons" }, field, submit),
      state,
    );
    form.addEventListener("submit", async (event) => {
      event.preventDefault();
      state.textContent = "";
      const account = await identify(server, field.value).catch(asApiError);
      if (account instanceof ApiError) state.textContent = account.reason;
      else if (enter(account)) slot.querySelector("button")!.focus();
    });
    setChildren(slot, form).classList.remove("signed-in");
  }

  function enter(account: Account): boolean {
    const mustReload = signIn(account) || wasSignedIn;
    if (mustReload) location.reload();
    else showPanel(account);
    return !mustReload;
  }

  function showPanel(account: Account): void {
    wasSignedIn = true;
    const client = new Client(server, account.token, () => {
      if (signedIn()?.token !== account.token) return;
      remove(ACCOUNT);
      showSignIn(t("service_bad_token"));
      notify({ topic: "account", text: t("service_signed_out"), problem: true });
    });
    const outbox = new Outbox(client, account.student);
    const panel = buildPanel({ student: account.student, client, outbox });
    const leave = async () => {
      const [saved] = await Promise.all([panel.flush(), outbox.send()]);
      const title = t("service_sign_out");
      if ((!saved || outbox.lastError) && !await ask(title, title, t("service_leave_unsent"))) {
        return;
      }
      signOut(account);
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
    const account = await identify(server, hash).catch(asApiError);
    if (account instanceof ApiError) {
      return notify({ topic: "account", text: account.reason, problem: true });
    }
    // Anyone can send a link, and could use their own to collect a classmate's work.
    const question = rich("service_consent", { name: nameOf(account) });
    const title = t("service_sign_in");
    if (needsConsent(account) && !await ask(title, title, question)) return;
    if (signedIn()?.token !== account.token && enter(account)) {
      notify({ topic: "account", text: rich("service_signed_in", { name: nameOf(account) }) });
    }
  }

  const account = signedIn();
  if (account) showPanel(account);
  else showSignIn();
  onOtherTab(ACCOUNT, () => location.reload());
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
  addEventListener("hashchange", followLink);
  followLink();
}

const nameOf = ({ name, student }: Account) => name ? `${name} (${student})` : student;
