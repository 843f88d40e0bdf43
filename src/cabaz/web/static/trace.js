// The arrow keys step through a replay, unless the focus is on something that uses them.
const MOVES = { ArrowLeft: "prev", ArrowRight: "next" };

document.addEventListener("keydown", (event) => {
  const modified = event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
  if (modified || !MOVES[event.key] || event.target.closest("input, select, dialog, .canvas")) return;
  document.querySelector(`a[rel=${MOVES[event.key]}]`)?.click();
});
