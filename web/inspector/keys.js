// The keys that drive the playhead. A control takes them only if it needs them, and was reached by the keyboard.

/** @param {{toggle: () => void, step: (ticks: number) => void, close: () => void}} actions */
export function listenToKeys({ toggle, step, close }) {
  let isByPointer = false;
  addEventListener("pointerdown", () => (isByPointer = true));
  for (const [type, controls] of [
    ["click", "button, summary"],
    ["change", "select, [type=range]"],
  ]) {
    addEventListener(
      type,
      ({ target }) => isByPointer && target instanceof HTMLElement && target.matches(controls) && target.blur(),
    );
  }
  addEventListener("keydown", (event) => {
    isByPointer = false;
    /** @param {string} controls */
    const isIn = (controls) => event.target instanceof Element && event.target.matches(controls);
    const ticks = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === "Escape") close();
    else if (event.key === " " && !isIn("input:not([type=range]), select, button, summary")) toggle();
    else if (ticks && !isIn("input:not(#scrub), select")) step(ticks);
    else return;
    event.preventDefault();
  });
}
