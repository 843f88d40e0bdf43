// Shows what the words in a rule's field would be taken to mean, while they are being typed.

import { debounced, post } from "./base.js";

let field;

const preview = debounced(async () => {
  const [asked, words, kind] = [field, field.value, field.dataset.ruleKind];
  const reply = await post("preview_rule", { kind, words });
  if (asked.value !== words) return; // a newer reply is on its way
  const lines = reply.text.split("\n").filter(Boolean);
  const paragraph = (textContent) => Object.assign(document.createElement("p"), { textContent });
  document.getElementById(`meaning-${kind}`)?.replaceChildren(...lines.map(paragraph));
}, 400);

document.addEventListener("input", ({ target }) => {
  if (!target.dataset.ruleKind) return;
  field = target;
  preview();
});
