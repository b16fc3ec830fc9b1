// The keyboard shortcuts of the inspector, which is the web page that plays a recorded match back. Space plays or
// pauses, the left and right arrows step one tick, and Escape closes the shot that the page is explaining. A focused
// control keeps the keys that it needs. A control that was used with the pointer gives up its focus, so that the
// shortcuts still work after a click.

/**
 * Installs the shortcuts, which call the given actions. `step` gets -1 or 1. The arrows also step while the timeline's
 * slider, `#scrub`, has the focus.
 * @param {{toggle: () => void, step: (ticks: number) => void, close: () => void}} actions
 */
export function listenToKeys({ toggle, step, close }) {
  let isUsingPointer = false;
  addEventListener("pointerdown", () => (isUsingPointer = true));
  for (const [type, controls] of [
    ["click", "button, summary"],
    ["change", "select, [type=range]"],
  ]) {
    addEventListener(
      type,
      ({ target }) => isUsingPointer && target instanceof HTMLElement && target.matches(controls) && target.blur(),
    );
  }
  addEventListener("keydown", (event) => {
    isUsingPointer = false;
    /** @param {string} controls */
    const isFocusIn = (controls) => event.target instanceof Element && event.target.matches(controls);
    const ticks = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === "Escape") close();
    else if (event.key === " " && !isFocusIn("input:not([type=range]), select, button, summary")) toggle();
    else if (ticks && !isFocusIn("input:not(#scrub), select")) step(ticks);
    else return;
    event.preventDefault();
  });
}
