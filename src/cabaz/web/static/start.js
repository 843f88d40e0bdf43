// The start form: counts the list as it is typed, and keeps what was typed until a cart is approved.

import { debounced, fieldsOf, post } from "./base.js";

const KEY = "cabaz-start";
const $ = (selector) => document.querySelector(selector);
let restored;

async function countAndKeep() {
  const form = $("#start");
  if (!form) return;
  const fields = await fieldsOf(form);
  $("[data-remove-file]").hidden = !fields.file;
  try {
    // A rule is saved when the run starts, so its field need not be kept.
    localStorage.setItem(KEY, JSON.stringify({ ...fields, never: "", since: form.dataset.since }));
  } catch {
    // Storage is full or turned off. The form works without it.
  }
  const reply = await post("count_list", fields);
  $("#list-count")?.replaceChildren(reply.text);
  $("#list-count")?.classList.toggle("problem", !reply.ok);
}

function restore() {
  const form = $("#start");
  if (!form || form === restored) return;
  restored = form;
  const { since, file, ...fields } = JSON.parse(localStorage.getItem(KEY)) ?? {};
  if (since !== form.dataset.since) return;
  for (const [name, value] of Object.entries(fields)) if (form.elements[name]) form.elements[name].value = value;
  if (file) {
    const chosen = new DataTransfer();
    chosen.items.add(new File([Uint8Array.from(atob(file.data), (c) => c.charCodeAt(0))], file.name));
    form.elements.file.files = chosen.files;
  }
  countAndKeep();
}

const soon = debounced(countAndKeep, 250);

document.addEventListener("input", ({ target }) => {
  if (!target.closest("#start")) return;
  const choice = target.closest(".choice")?.querySelector("[type=radio]");
  if (choice) choice.checked = true;
  soon();
});
document.addEventListener("submit", ({ target }) => target.id === "start" && countAndKeep());
document.addEventListener("click", ({ target }) => {
  if (!target.matches("[data-remove-file]")) return;
  $("#start").elements.file.value = "";
  countAndKeep();
});

// On the main page the form comes and goes with the run.
new MutationObserver(restore).observe($("main"), { childList: true, subtree: true });
restore();
