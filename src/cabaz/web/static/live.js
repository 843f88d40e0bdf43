// The main page: follows the server's changes, and adds what only the review has.

import { debounced, fieldsAround, note, post, toast } from "./base.js";
import { applyParts, parse } from "./parts.js";
import { follow } from "./stream.js";

const live = document.getElementById("live");
const $ = (selector) => document.querySelector(selector);

function show({ seen, parts }) {
  const stage = $("#root").dataset.stage;
  const lastEdit = $(".changes li")?.id;
  const focused = document.activeElement;
  applyParts(parts);
  if (focused?.hidden) focused.parentElement.lastElementChild.focus({ preventScroll: true });
  live.dataset.seen = seen;
  const edit = $(".changes li");
  if ($("#root").dataset.stage !== stage) arrive();
  else if (edit && edit.id !== lastEdit) announce(edit);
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

function open(dialog, from) {
  Object.assign(dialog.dataset, fieldsAround(from));
  dialog.showModal();
}

const searches = { ours: 0, shop: 0 };

async function search(where) {
  const words = $("#search input").value.trim();
  const place = $(`[data-found=${where}]`);
  const turn = ++searches[where];
  if (!words) return place.replaceChildren();
  if (where === "shop") place.replaceChildren(note($("#search").dataset.searching));
  const reply = await post("search", { ...fieldsAround(place), words, where });
  if (turn === searches[where]) place.replaceChildren(reply.ok ? parse(reply.text) : note(reply.text));
}

const searchOurs = debounced(() => search("ours"), 80);

document.addEventListener("input", ({ target }) => {
  if (!target.closest("#search")) return;
  searches.shop++;
  if (!target.value) delete $("#search").dataset.item;
  $("[data-found=shop]").replaceChildren();
  searchOurs();
});

document.addEventListener("submit", (event) => {
  if (event.target.id !== "search") return;
  event.preventDefault();
  search("shop");
});

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  const { menu, withdraws, find, forList } = button?.dataset ?? {};
  if (menu) {
    $("#line-menu h2").textContent = button.closest("[data-pid]").querySelector(".name").textContent;
    const label = $("#line-menu [data-kilos]");
    label.textContent = button.textContent.endsWith("kg") ? label.dataset.kilos : label.dataset.packs;
    $("#line-menu input").value = menu;
    open($("#line-menu"), button);
  } else if (withdraws) {
    $("#withdrawing [data-do]").dataset.do = withdraws;
    open($("#withdrawing"), button);
  } else if (find) {
    $("#search input").value = find;
    if (forList === undefined) delete $("#search").dataset.item;
    else $("#search").dataset.item = find;
    $("#search input").focus();
    $("#usual").scrollIntoView();
    search("ours");
    search("shop");
  }
});

// A photo that fails leaves its frame empty, and an empty frame draws a basket.
document.addEventListener("error", ({ target }) => target.matches?.(".photo img") && target.remove(), true);
for (const photo of document.querySelectorAll(".photo img")) {
  if (photo.complete && photo.currentSrc && !photo.naturalWidth) photo.remove();
}

follow(() => `/events?seen=${live.dataset.seen}`, show);
