import RFB from "../novnc/core/rfb.js";
import keysyms from "../novnc/core/input/keysymdef.js";

const [screen, state, done, paste] = ["screen", "state", "done", "paste"].map((id) => document.getElementById(id));
const { puppet, password } = screen.dataset;

const address = new URL(`screen?puppet=${puppet}`, location.href);
const remote = new RFB(screen, address.href.replace("http", "ws"), { credentials: { password } });
remote.scaleViewport = true;
remote.addEventListener("connect", () => {
  state.textContent = "Connected. What you type is not captured.";
  remote.focus();
});
remote.addEventListener("disconnect", () => {
  if (!done.disabled) state.textContent = `The screen is gone. "fleet login ${puppet}" opens it again.`;
});

// A password manager's clipboard does not reach the other side, so its text is typed there.
paste.addEventListener("keydown", (event) => {
  if (event.key !== "Enter") return;
  for (const letter of paste.value) remote.sendKey(keysyms.lookup(letter.codePointAt(0)), null);
  paste.value = "";
  remote.focus();
});

done.addEventListener("click", async () => {
  done.disabled = true;
  state.textContent = "Taking the profile back";
  const answer = await fetch("resume", { method: "POST", body: JSON.stringify({ puppet }) }).catch(() => null);
  state.textContent = answer ? await answer.text() : "The supervisor does not answer.";
  done.disabled = Boolean(answer?.ok);
});

// A challenge whose script is refused just stays blank, so the page says what was refused.
const refused = document.getElementById("refused");
setInterval(async () => {
  const answer = done.disabled ? null : await fetch(`refused?puppet=${puppet}`).catch(() => null);
  const hosts = answer?.ok ? await answer.json() : [];
  refused.querySelector("b").textContent = hosts.join(", ");
  refused.hidden = !hosts.length;
}, 2000);
