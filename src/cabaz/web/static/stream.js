// Follows an event stream of web/stream.py, and says so when the screen has lost touch with it.

const RETRY_MS = 1500;
const MISSED_HEARTBEATS = 3;
const banner = document.getElementById("offline");
const lostTouch = banner.textContent;

// `address` is called for each new connection. Returns a function that stops following.
export function follow(address, onMessage) {
  let stream, timer, stopped;
  let heartbeatMs = 5000;

  function after(milliseconds, action) {
    clearTimeout(timer);
    timer = setTimeout(action, milliseconds);
  }

  function disconnect() {
    clearTimeout(timer);
    stream?.close();
  }

  function stop() {
    stopped = true;
    disconnect();
  }

  function connect() {
    disconnect();
    // A hidden tab lets go, since a browser keeps only six connections to one address.
    if (stopped || document.hidden) return;
    stream = new EventSource(address());
    stream.onmessage = ({ data }) => {
      heard();
      onMessage(JSON.parse(data));
    };
    stream.addEventListener("heartbeat", ({ data }) => {
      heartbeatMs = data * 1000;
      heard();
    });
    stream.addEventListener("revoked", () => {
      stop();
      location.reload();
    });
    // A browser gives up on a stream only when the server answered with something else.
    stream.onerror = () => lost(stream.readyState === EventSource.CLOSED);
    after(MISSED_HEARTBEATS * heartbeatMs, lost);
  }

  function heard() {
    banner.hidden = true;
    // A sleeping computer or a lost Wi-Fi closes nothing, so silence is the only sign.
    after(MISSED_HEARTBEATS * heartbeatMs, lost);
  }

  async function lost(refused) {
    disconnect();
    const failed = stream;
    const refusal = refused && (await whyRefused());
    if (stream !== failed) return;
    const words = refusal || lostTouch;
    if (banner.textContent !== words) banner.textContent = words;
    banner.hidden = false;
    after(refusal ? heartbeatMs : RETRY_MS, connect);
  }

  document.addEventListener("visibilitychange", connect);
  document.addEventListener("acted", () => stream?.readyState === EventSource.CLOSED && connect());
  addEventListener("online", connect);
  connect();
  return stop;
}

async function whyRefused() {
  const reply = await fetch("/ping").catch(() => null);
  return reply?.status === 401 && reply.text();
}
