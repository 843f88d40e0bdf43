// The main page: follows the server's changes, and adds what only the review has.

import { fieldsAround, toast } from "./base.js";
import { applyParts } from "./parts.js";
import { redrawSheets } from "./sheets.js";
import { follow } from "./stream.js";

const live = document.getElementById("live");
const $ = (selector) => document.querySelector(selector);

function show({ seen, parts }) {
  const stage = $("#root").dataset.stage;
  const lastEdit = $(".changes li")?.id;
  applyParts(parts);
  live.dataset.seen = seen;
  const edit = $(".changes li");
  if ($("#root").dataset.stage !== stage) arrive();
  else if (edit && edit.id !== lastEdit) announce(edit);
  redrawSheets();
}

function arrive() {
  for (const dialog of document.querySelectorAll("dialog[open]")) dialog.close();
  $("#toast").replaceChildren();
  scrollTo(0, 0);
  const title = $("#root h1");
  title.tabIndex = -1;
  title.focus({ preventScroll: true });
}

function announce(edit) {
  toast(...edit.cloneNode(true).children);
  $("#toast").dataset.run = $("#root").dataset.run;
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-withdraws]");
  if (!button) return;
  $("#withdrawing [data-do]").dataset.do = button.dataset.withdraws;
  Object.assign($("#withdrawing").dataset, fieldsAround(button));
  $("#withdrawing").showModal();
});

// A photo that fails leaves its frame empty, and an empty frame draws a basket.
document.addEventListener("error", ({ target }) => target.matches?.(".photo img") && target.remove(), true);
for (const photo of document.querySelectorAll(".photo img")) {
  if (photo.complete && photo.currentSrc && !photo.naturalWidth) photo.remove();
}

follow(() => `/events?seen=${live.dataset.seen}`, show);
