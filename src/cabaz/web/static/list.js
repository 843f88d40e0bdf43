// The standing list: adds lines, suggests the household's own products, and follows other screens.

import { debounced, post, toast } from "./base.js";
import { follow } from "./stream.js";

const form = document.getElementById("adding");
const field = form.querySelector("input");
const suggestions = document.getElementById("suggestions");

async function send(action, item) {
  const reply = await post(action, { item });
  if (!reply.ok) toast(reply.text);
  return reply.ok;
}

// The field is emptied at once, ready for the next thing, and gets its words back on a failure.
async function add(words) {
  field.value = "";
  suggestions.replaceChildren();
  field.focus();
  if (!(await send("list_add", words))) field.value ||= words;
}

async function remove(row) {
  const words = row.firstElementChild.textContent;
  if (!(await send("list_remove", row.dataset.item))) return;
  const putBack = Object.assign(document.createElement("button"), { className: "link", textContent: form.dataset.putBack });
  putBack.onclick = () => send("list_add", words).then(() => putBack.parentElement.remove());
  toast(`${form.dataset.removed} ${words}`, putBack);
}

const suggest = debounced(async () => {
  const item = field.value;
  const reply = await post("list_suggest", { item });
  if (item === field.value) suggestions.innerHTML = reply.ok ? reply.text : "";
}, 80);

field.addEventListener("input", suggest);
if (field.value) suggest(); // typed before this script had loaded

// A one-line field would join the lines of a pasted list.
field.addEventListener("paste", (event) => {
  const text = event.clipboardData.getData("text").trim();
  if (!text.includes("\n")) return;
  event.preventDefault();
  send("list_add", text);
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  add(field.value);
});

document.addEventListener("click", ({ target }) => {
  if (target.dataset.suggestion) add(target.dataset.suggestion);
  if (target.matches("[data-remove]")) remove(target.closest("li"));
});

follow(
  () => "/list/events",
  (html) => (document.getElementById("lines").innerHTML = html),
);
