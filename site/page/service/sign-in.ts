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
import { Client, Failure, failure } from "./client.ts";
import { ask } from "./consent.ts";
import { forget, onOtherTab } from "./storage.ts";
import { Outbox } from "./outbox.ts";

export interface Session {
  student: string;
  client: Client;
  outbox: Outbox;
}

export interface Room {
  /** What a learner sees once they are signed in. */
  content: Child[];
  /** Send what is unsent. Resolves to whether the server now has all the work. */
  leave(): Promise<boolean>;
}

export function openDoor(
  server: URL,
  slot: HTMLElement,
  furnish: (session: Session) => Room,
): void {
  let entered = false;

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
    const go = el("button", { class: "primary" }, t("service_sign_in"));
    const form = el(
      "form",
      {},
      el("p", {}, t("service_sign_in_help")),
      el("label", { for: "token" }, t("service_token")),
      el("div", { class: "buttons" }, field, go),
      state,
    );
    form.addEventListener("submit", async (event) => {
      event.preventDefault();
      state.textContent = "";
      const account = await identify(server, field.value).catch(failure);
      if (account instanceof Failure) state.textContent = account.reason;
      else if (enter(account)) slot.querySelector("button")!.focus();
    });
    setChildren(slot, form).classList.remove("signed-in");
  }

  function enter(account: Account): boolean {
    const mustReload = signIn(account) || entered;
    if (mustReload) location.reload();
    else showRoom(account);
    return !mustReload;
  }

  function showRoom(account: Account): void {
    entered = true;
    const client = new Client(server, account.token, () => {
      if (signedIn()?.token !== account.token) return;
      forget(ACCOUNT);
      showSignIn(t("service_bad_token"));
      notify({ topic: "account", text: t("service_signed_out"), problem: true });
    });
    const outbox = new Outbox(client, account.student);
    const room = furnish({ student: account.student, client, outbox });
    const leave = async () => {
      const [saved] = await Promise.all([room.leave(), outbox.send()]);
      const title = t("service_sign_out");
      if ((!saved || outbox.hitch) && !await ask(title, title, t("service_leave_unsent"))) return;
      signOut(account);
      location.reload();
    };
    const who = el(
      "p",
      { class: "account" },
      rich("service_signed_in", { name: el("strong", { dir: "auto" }, nameOf(account)) }),
      button("quiet", leave, t("service_sign_out")),
    );
    setChildren(slot, who, ...room.content).classList.add("signed-in");
    outbox.send();
  }

  /** A token after the `#` is sent to no server, and so is in no log. */
  async function followLink(): Promise<void> {
    const { hash } = location;
    if (!hash.startsWith("#token=")) return;
    history.replaceState(null, "", location.pathname + location.search);
    const account = await identify(server, hash).catch(failure);
    if (account instanceof Failure) {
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
  if (account) showRoom(account);
  else showSignIn();
  onOtherTab(ACCOUNT, () => location.reload());
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
  addEventListener("hashchange", followLink);
  followLink();
}

const nameOf = ({ name, student }: Account) => name ? `${name} (${student})` : student;
