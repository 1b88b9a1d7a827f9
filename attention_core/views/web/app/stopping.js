// Streamlit's own Stop, in the top bar, can be pressed on a first visit, before our stylesheet has hidden it.
// It ends the run where it stands, which leaves a job's count frozen. Pressing the job's Stop then offers Continue.
import { isConnected, isIdle, whenIdle } from "./internals.js";

const SETTLED_MS = 500; // a run that ends by itself has taken its Stop away by then

export function passOnStreamlitsStop() {
  let timer = 0;
  function check() {
    clearTimeout(timer);
    timer = window.setTimeout(() => {
      const stop = document.querySelector("[class*=st-key-stop-] button");
      if (isIdle() && isConnected() && stop instanceof HTMLElement) stop.click();
    }, SETTLED_MS);
  }
  whenIdle(check);
  check();
}
