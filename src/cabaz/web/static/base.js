// What every page shares. A button or form with data-do="x" posts its fields to /do/x.

const FIELDS = ["item", "run", "pid", "key", "step", "quantity", "why", "never", "edit", "version", "question", "rule", "kind", "device"];
const TOO_LARGE = 2 ** 20;
const PROXY_ERRORS = [502, 503, 504];
const toaster = document.getElementById("toast");
const offline = document.getElementById("offline").textContent;
let toastTimer;
let queue = Promise.resolve();

// The link has become a cookie, so it need not stay in the address bar or the history.
const address = new URL(location);
if (address.searchParams.has("token")) {
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
}

export function toast(...content) {
  const box = document.createElement("div");
  box.append(...content);
  toaster.replaceChildren(box);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => toaster.replaceChildren(), 7000);
}

export function note(text) {
  return Object.assign(document.createElement("p"), { className: "note", textContent: text });
}

export async function post(action, fields) {
  try {
    const headers = { "Content-Type": "application/json" };
    const reply = await fetch(`/do/${action}`, { method: "POST", headers, body: JSON.stringify(fields) });
    if (PROXY_ERRORS.includes(reply.status)) return { ok: false, text: offline };
    const isHtml = reply.headers.get("Content-Type")?.startsWith("text/html");
    return { ok: reply.ok, isHtml, text: await reply.text() };
  } catch {
    return { ok: false, text: offline };
  }
}

export function debounced(action, milliseconds) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, milliseconds);
  };
}

// The nearest data-* attribute of each name, from the element outwards.
export function fieldsAround(element) {
  const found = FIELDS.map((name) => [name, element.closest(`[data-${name}]`)?.dataset[name]]);
  return Object.fromEntries(found.filter(([, value]) => value));
}

export async function fieldsOf(form, submitter) {
  const fields = {};
  for (const [name, value] of new FormData(form, submitter)) {
    if (typeof value === "string") fields[name] = name in fields ? `${fields[name]},${value}` : value;
    else if (value.name) fields[name] = { name: value.name, data: await base64(value) };
  }
  return fields;
}

async function base64(file) {
  // Of a larger file, just enough goes for the server to refuse it in its own words.
  const bytes = new Uint8Array(await file.slice(0, TOO_LARGE).arrayBuffer());
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}

// In order, so that quick taps arrive as they were made.
function act(element, action, fields) {
  if (action !== "step") element.closest("dialog")?.close();
  element.setAttribute("aria-busy", "true");
  queue = queue.then(async () => {
    const reply = await post(action, fields);
    element.removeAttribute("aria-busy");
    if (reply.ok && element.dataset.then) location.assign(element.dataset.then);
    else if (!reply.ok) explain(element, reply);
    document.dispatchEvent(new Event("acted"));
  });
}

function explain(element, reply) {
  const place = element.querySelector("[data-problem]");
  if (reply.isHtml) {
    document.body.insertAdjacentHTML("beforeend", reply.text);
    const dialog = document.body.lastElementChild;
    dialog.addEventListener("close", () => dialog.remove());
    dialog.showModal();
  } else if (place) {
    place.hidden = false;
    place.textContent = reply.text;
  } else {
    element.closest("dialog")?.close(); // It would cover the toast.
    toast(reply.text);
  }
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (!button) return;
  const { do: action, step, opens, closes } = button.dataset;
  if (action || step) act(button, action ?? "step", fieldsAround(button));
  if (opens) document.getElementById(opens).showModal();
  if (closes !== undefined) button.closest("dialog").close();
});

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.dataset.do) return;
  event.preventDefault();
  if (form.hasAttribute("aria-busy")) return;
  act(form, form.dataset.do, { ...fieldsAround(form), ...(await fieldsOf(form, event.submitter)) });
});

document.querySelector("#naming form").addEventListener("submit", (event) => {
  event.preventDefault();
  const name = encodeURIComponent(new FormData(event.target).get("name"));
  document.cookie = `cabaz-name=${name}; Path=/; SameSite=Lax; Max-Age=31536000`;
  location.reload();
});
