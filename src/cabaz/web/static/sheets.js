// The two sheets over the review: one line's details, and search. The server draws both.

import { debounced, fieldsAround, note, post, toast } from "./base.js";
import { patch } from "./parts.js";

const details = document.getElementById("details");
const finder = document.getElementById("finder");
const input = finder.querySelector("input");
const $ = (selector) => finder.querySelector(selector);
const TYPING_PAUSE = 900;
const latest = { details: 0, ours: 0, shop: 0 };
let opened;

async function drawDetails() {
  const turn = ++latest.details;
  const reply = await post("details", opened);
  if (turn !== latest.details) return false;
  if (reply.ok) {
    patch(details.firstElementChild, reply.text);
  } else {
    details.close();
    toast(reply.text);
  }
  return reply.ok;
}

async function openDetails(from) {
  const { run, pid, key } = fieldsAround(from);
  opened = { run, pid, key };
  details.dataset.run = run;
  if (await drawDetails()) details.showModal();
}

async function search(where, found) {
  const words = input.value.trim();
  const place = $(`[data-found=${where}]`);
  const turn = ++latest[where];
  if (!words && where === "shop") return place.replaceChildren();
  if (where === "shop" && !found) place.replaceChildren(note(input.form.dataset.searching));
  const reply = await post("search", { run: finder.dataset.run, words, where, found });
  if (turn !== latest[where]) return;
  if (reply.ok) patch(place, reply.text);
  else place.replaceChildren(note(reply.text));
}

// The shop is asked only when their own products have nothing, and the typing has stopped.
const searchShopIfNeeded = debounced(() => {
  const isIdle = !$("[data-found=shop] *") && !document.querySelector(".summary .steps");
  if (finder.open && isIdle && input.value.trim().length > 2 && !$("[data-found=ours] li")) search("shop");
}, TYPING_PAUSE);

// What is found answers the list line or the shortage that the search began from.
function openFinder(from) {
  const { run, item = "", key = "" } = fieldsAround(from);
  Object.assign(finder.dataset, { run, item, key });
  input.value = from.dataset.find;
  details.close();
  finder.showModal();
  search("ours");
  search("shop");
}

export function redrawSheets() {
  if (details.open) drawDetails();
  if (!finder.open) return;
  search("ours");
  const found = [...finder.querySelectorAll("[data-found=shop] li")].map((li) => li.dataset.pid);
  if (found.length) search("shop", found);
}

details.addEventListener("close", () => details.open || details.firstElementChild.replaceChildren());

const searchOurs = debounced(() => search("ours"), 80);

input.addEventListener("input", () => {
  latest.shop++;
  $("[data-found=shop]").replaceChildren();
  searchOurs();
  searchShopIfNeeded();
});

// Coming back to the box is for another product, so typing replaces the last words.
input.addEventListener("focus", () => input.select());

input.form.addEventListener("submit", (event) => {
  event.preventDefault();
  search("shop");
});

document.addEventListener("click", ({ target }) => {
  if (target === details || target === finder) return target.close(); // the backdrop
  const button = target.closest("button");
  if (button?.dataset.details !== undefined) openDetails(button);
  if (button?.dataset.find !== undefined) openFinder(button);
});

// One product answers the line. The next search is for something else.
document.addEventListener("acted", () => Object.assign(finder.dataset, { item: "", key: "" }));
