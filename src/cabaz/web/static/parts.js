// Applies changed parts (see parts.py) in place, so that focus, scroll and typing survive.

export function applyParts(changed) {
  // Taken first, since a part may leave one parent before it joins another.
  const standing = new Map([...document.querySelectorAll("#root, #root [id]")].map((e) => [e.id, e]));
  const pending = new Map(Object.entries(changed));

  function part(id) {
    const old = standing.get(id);
    if (!pending.has(id)) return old;
    const fresh = parse(pending.get(id));
    pending.delete(id);
    return update(old, fresh, known);
  }

  function known(child) {
    if (child.dataset?.part) return part(child.dataset.part);
    return child.id && update(standing.get(child.id), child, known);
  }

  const focused = document.activeElement;
  for (const id of Object.keys(changed)) if (pending.has(id) && standing.has(id)) part(id);
  if (focused?.isConnected && focused !== document.activeElement) focused.focus({ preventScroll: true });
}

// Makes `html` the one child of `place`.
export function patch(place, html) {
  const focused = document.activeElement;
  arrange(place, [update(place.firstElementChild, parse(html))]);
  if (focused?.hidden) focused.parentElement.lastElementChild.focus({ preventScroll: true });
}

// `known` gives the node for a child that has an identity of its own.
function update(old, fresh, known = () => null) {
  if (fresh.nodeType !== Node.ELEMENT_NODE) {
    return old?.isEqualNode(fresh) ? old : fresh;
  }
  const element = old?.nodeName === fresh.nodeName ? old : fresh;
  if (element === old) copyAttributes(fresh, old);
  if (element === old && old.hasAttribute("data-keep")) return old;
  const spare = element === old ? [...old.childNodes].filter((node) => !node.id) : [];
  const children = [...fresh.childNodes].map((child) => {
    const found = known(child);
    if (found) return found;
    const twin = spare.findIndex((node) => node.nodeName === child.nodeName);
    return update(twin < 0 ? null : spare.splice(twin, 1)[0], child, known);
  });
  arrange(element, children);
  return element;
}

export function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return document.adoptNode(template.content.firstElementChild);
}

function copyAttributes(fresh, old) {
  const valueChanged = old.getAttribute("value") !== fresh.getAttribute("value");
  for (const { name } of [...old.attributes]) {
    // Whether a <details> is open is the reader's business.
    if (!fresh.hasAttribute(name) && name !== "open") old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  if (valueChanged && old.nodeName === "INPUT") old.value = fresh.value;
}

function arrange(parent, children) {
  const wanted = new Set(children);
  for (const node of [...parent.childNodes]) if (!wanted.has(node)) node.remove();
  let next = parent.firstChild;
  for (const child of children) {
    if (child === next) next = next.nextSibling;
    else parent.insertBefore(child, next);
  }
}
