// Asking for a regrade, and staff's replies.
import { type Child, disclosure, el, setChildren } from "../ui/dom.ts";
import { noticeBox } from "../ui/notices.ts";
import { lab } from "../ui/page-data.ts";
import { rich, t } from "../ui/text.ts";
import { type Regrades, timeText } from "./attempts.ts";
import { ApiError, asApiError, labPath } from "./client.ts";
import { read, remove, write } from "./storage.ts";
import type { Terms } from "./terms.ts";

const MAX_REASON = 2000;

/** What is typed outlasts each update from the server, and a reload. */
export function regradePanel(terms: Terms, student: string): HTMLElement {
  const draftName = `regrade:${JSON.stringify([student, lab.slug])}`;
  const draft = read<{ item: string; reason: string }>(draftName);
  const subject = el("select", { id: "regrade-item" });
  const reason = el("textarea", {
    id: "regrade-reason",
    rows: "3",
    dir: "auto",
    required: "",
    maxlength: String(MAX_REASON),
  });
  const form = el(
    "form",
    {},
    el("label", { for: subject.id }, t("regrade_subject")),
    subject,
    el("label", { for: reason.id }, t("regrade_reason")),
    reason,
    el("p", { class: "muted" }, t("regrade_warning")),
    el("p", { class: "buttons" }, el("button", {}, t("regrade_send"))),
  );
  const asking = disclosure(t("regrade_ask"), form);
  const state = el("div", { "aria-live": "polite" }), past = el("div");
  let shown = "";
  reason.value = draft?.reason ?? "";
  asking.open = Boolean(reason.value);

  function show(): void {
    const regrades = terms.history?.regrades;
    asking.hidden = !regrades?.may_ask && !reason.value;
    if (!regrades || shown === JSON.stringify(regrades)) return;
    shown = JSON.stringify(regrades);
    const titles = new Map(regrades.subjects.map((each) => [each.item, subjectTitle(each)]));
    const chosen = subject.value || draft?.item;
    setChildren(
      subject,
      ...[...titles].map(([item, title]) => new Option(title, item, false, item === chosen)),
    );
    const entries = regrades.requests.map((each) => showRequest(each, titles.get(each.item)));
    setChildren(past, entries.length > 0 && el("h3", {}, t("regrade_requests")), ...entries);
    if (regrades.requests.every(({ reply }) => reply)) state.replaceChildren();
  }

  form.addEventListener("input", () => {
    if (!reason.value) remove(draftName);
    else write(draftName, { item: subject.value || draft?.item, reason: reason.value });
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const body = JSON.stringify({ item: subject.value, reason: reason.value });
    const answer = await terms.client
      .json(labPath(lab.slug, "regrade-requests"), { method: "POST", body })
      .catch(asApiError);
    if (answer instanceof ApiError) {
      setChildren(state, noticeBox("problem", t("regrade_unsent", { reason: answer.reason })));
      return;
    }
    remove(draftName);
    form.reset();
    asking.open = false;
    asking.querySelector("summary")!.focus();
    setChildren(state, noticeBox("good", t("regrade_sent")));
    await terms.refresh();
  });
  terms.addEventListener("change", show);
  show();
  return el("div", { id: "regrades" }, past, asking, state);
}

function subjectTitle({ item, title }: Regrades["subjects"][number]): string {
  const question = lab.written.find(({ id }) => item === `answer ${id}`);
  const text = question?.text ?? lab.checkTitles[item] ?? title;
  return item === "total" ? t("regrade_whole") : text.replaceAll("`", "");
}

function showRequest(request: Regrades["requests"][number], title = request.item): Child {
  const { reason, reply, asked_at } = request;
  return el(
    "div",
    { class: "regrade" },
    el(
      "p",
      { class: "attempt-label bar" },
      el("strong", { dir: "auto" }, title),
      el("bdi", { class: "muted" }, timeText(asked_at)),
      !reply && el("span", { class: "badge" }, t("regrade_waits")),
    ),
    el("p", { dir: "auto" }, reason),
    reply && el("p", { class: "reply" }, rich("regrade_reply", { reply })),
  );
}
