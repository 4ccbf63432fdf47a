// Signs in, and then hands the page to the shell.

import { fill, h } from "./dom.js";
import { messageOf } from "./format.js";
import { Gateway } from "./gateway.js";
import { startShell } from "./shell.js";
import { askForToken, findToken, keepToken } from "./sign-in.js";
import { applyTheme } from "./theme.js";
import { emptyState, withCode } from "./widgets.js";

/** @param {string} token */
function connect(token) {
  const gateway = new Gateway();
  let hasStarted = false;
  gateway.on("online", () => {
    if (hasStarted) return;
    hasStarted = true;
    keepToken(token);
    startShell(gateway);
  });
  gateway.on("offline", () => {
    const advice = "Check it with `openclaw gateway status`. A proxy in front of it must pass WebSockets on.";
    const waiting = emptyState("warning", "Waiting for the gateway", h("p", {}, ...withCode(advice)));
    if (!hasStarted) fill(document.body, h("main", "centred", waiting));
  });
  gateway.on("refused", (error) => (hasStarted ? location.reload() : askForToken(connect, messageOf(error))));
  gateway.connect(token);
}

applyTheme();
// A link that is pasted into this tab changes only the fragment.
addEventListener("hashchange", () => /^#(code|token)=/.test(location.hash) && location.reload());
findToken().then(
  (token) => (token ? connect(token) : askForToken(connect)),
  (error) => askForToken(connect, messageOf(error)),
);
