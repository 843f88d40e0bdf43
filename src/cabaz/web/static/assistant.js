// The assistant's box. It does not queue with taps, since a model may take a minute.

import { fieldsAround, note, post } from "./base.js";
import { parse } from "./parts.js";

const REMEMBERED = 6;
const history = [];

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.id !== "assistant") return;
  event.preventDefault();
  if (form.asking) return;
  const place = form.querySelector("[data-answer]");
  const text = form.elements.text.value;
  form.asking = true;
  place.replaceChildren(note(form.dataset.thinking));
  const reply = await post("ask", { text, history: history.slice(-REMEMBERED) });
  form.asking = false;
  place.replaceChildren(reply.ok ? parse(reply.text) : note(reply.text));
  if (!reply.ok) return;
  history.push([text, [...place.querySelectorAll("p")].map((line) => line.textContent).join("\n")]);
  if (form.elements.text.value === text) form.reset();
});

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("#assistant [data-edits]");
  if (!button) return;
  const form = button.form;
  let words = form.dataset.takenBack;
  button.disabled = true;
  for (const edit of button.dataset.edits.split(" ").reverse()) {
    const reply = await post("take_back", { run: fieldsAround(form).run, edit });
    if (!reply.ok) words = reply.text;
  }
  form.querySelector("[data-answer]").replaceChildren(note(words));
});
