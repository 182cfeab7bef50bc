// A form that is sent before the page's modules have run waits for them. Else the browser would show the bare reply.
function holdUntilReady(event) {
  event.preventDefault();
  addEventListener("DOMContentLoaded", () => event.target.requestSubmit(event.submitter));
}
addEventListener("submit", holdUntilReady, true);
addEventListener("DOMContentLoaded", () => removeEventListener("submit", holdUntilReady, true));
