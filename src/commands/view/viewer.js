// What the viewer's pages do in the browser: keep edits, follow a run, and ignore a second click.
"use strict";

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Control */

/** Longer than the pause within a double click. */
const DOUBLE_CLICK_MS = 600;
const POLL_MS = 400;
const FOCUS_KEY = "focus on the target";

/** @type {(form: HTMLFormElement, name: string) => HTMLSelectElement} */
const control = (form, name) => /** @type {HTMLSelectElement} */ (form.elements.namedItem(name));

/**
 * @param {Control} field
 * @returns {field is HTMLInputElement}
 */
function isCheckbox(field) {
  return field.type === "checkbox";
}

/** @type {(field: Control) => string} */
const keyOf = (field) => (isCheckbox(field) ? `${field.name}=${field.value}` : field.name);

/** @type {(field: Control) => string} */
const stateOf = (field) => (isCheckbox(field) ? String(field.checked) : field.value);

/**
 * Keeps what differs from the form as it was served, for as long as the tab is open.
 * @type {(form: HTMLFormElement) => void}
 */
function keepEdits(form) {
  const draftKey = `${location.pathname} ${form.dataset.draft}`;
  /** @type {Control[]} */
  const fields = Array.from(form.querySelectorAll("textarea, select:not([name=target]), input:not([type=hidden])"));
  const served = new Map(fields.map((field) => [keyOf(field), stateOf(field)]));
  const notice = /** @type {HTMLElement} */ (form.querySelector(".kept"));

  /** @type {Record<string, string>} */
  const draft = JSON.parse(sessionStorage.getItem(draftKey) ?? "{}");
  // A page that shows a result keeps the fields that led to it.
  for (const field of form.dataset.fresh === undefined ? [] : fields) {
    const state = draft[keyOf(field)];
    if (state === undefined) continue;
    if (isCheckbox(field)) field.checked = state === "true";
    else field.value = state;
  }
  notice.hidden = fields.every((field) => stateOf(field) === served.get(keyOf(field)));

  // A page that shows a result was served with the edits in it, and must not drop them from the draft.
  const isEdited = /** @type {(field: Control) => boolean} */ (field) => keyOf(field) in draft || stateOf(field) !== served.get(keyOf(field));
  form.addEventListener("input", () => {
    const edits = fields.filter(isEdited).map((field) => [keyOf(field), stateOf(field)]);
    sessionStorage.setItem(draftKey, JSON.stringify(Object.fromEntries(edits)));
  });
  notice.querySelector("button")?.addEventListener("click", () => {
    sessionStorage.removeItem(draftKey);
    showTarget(control(form, "target").value);
  });
}

/** @type {(target: string) => void} */
function showTarget(target) {
  sessionStorage.setItem(`${location.pathname} last target`, target);
  location.replace(`${location.pathname}?${new URLSearchParams({ target })}`);
}

/**
 * The rest of the form is about its target, so another one loads the page anew.
 * @type {(form: HTMLFormElement) => void}
 */
function followTarget(form) {
  const select = control(form, "target");
  const lastKey = `${location.pathname} last target`;
  const last = sessionStorage.getItem(lastKey);
  const isOffered = [...select.options].some((option) => option.value === last);
  if (location.search === "" && form.dataset.fresh !== undefined && last !== null && last !== select.value && isOffered) {
    showTarget(last);
    return;
  }
  sessionStorage.setItem(lastKey, select.value);
  // Arrow keys change the target at every step, so the focus must survive each new page.
  if (sessionStorage.getItem(FOCUS_KEY) !== null) select.focus();
  sessionStorage.removeItem(FOCUS_KEY);
  select.addEventListener("change", () => {
    sessionStorage.setItem(FOCUS_KEY, "");
    showTarget(select.value);
  });
}

/**
 * An option's `data-set-NAME` fills in the field of that name when it is chosen. Its `data-offer-NAME`
 * does so only while no payload has been typed.
 * @type {(form: HTMLFormElement) => void}
 */
function fillFromOptions(form) {
  for (const select of form.querySelectorAll("select")) {
    select.addEventListener("input", () => {
      const payload = control(form, "payload");
      const offers = [...form.querySelectorAll("option")].map((option) => option.dataset.offerPayload);
      const isUntouched = payload === null || payload.value === "" || offers.includes(payload.value);
      for (const { name, value } of select.selectedOptions[0].attributes) {
        const [, how, field] = name.split("-");
        if (how === "set" || (how === "offer" && isUntouched)) control(form, field).value = value;
      }
    });
  }
}

/** @type {(buttons: Iterable<HTMLButtonElement>, isDisabled: boolean) => void} */
function disable(buttons, isDisabled) {
  for (const button of buttons) button.disabled = isDisabled;
}

/** Replaces the live part of the page until the server has none, and then goes where it leads. */
async function followProgress() {
  const response = await fetch(location.href);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const live = page.querySelector("[data-live]");
  if (live === null) {
    const hash = page.querySelector("#result") ? "#result" : "";
    if (response.redirected) location.replace(response.url + hash);
    else location.reload();
    return;
  }
  document.querySelector("[data-live]")?.replaceWith(live);
  setTimeout(followProgress, POLL_MS);
}

for (const form of document.forms) {
  if (form.dataset.draft !== undefined) {
    fillFromOptions(form);
    keepEdits(form);
    followTarget(form);
  }
  // The second click of a double one would land on the next page's button in the same place.
  if (form.dataset.pause !== undefined) {
    const buttons = form.querySelectorAll("button");
    disable(buttons, true);
    setTimeout(() => disable(buttons, false), DOUBLE_CLICK_MS);
  }
  if (form.method === "post") {
    let isSent = false;
    form.addEventListener("submit", (event) => {
      if (isSent) event.preventDefault();
      isSent = true;
    });
    addEventListener("pageshow", () => (isSent = false));
  }
}
if (document.querySelector("[data-live]")) setTimeout(followProgress, POLL_MS / 4);
