// Text from sites and people only ever goes into textContent.
const $ = (id) => document.getElementById(id);
const VIEWS = ["queue", "sample", "settle"];
const PAGES = new Map([["search", "Searches"], ["home", "Home pages"], ["node", "Recommendations"]]);
const DONE = {
  queue: "Every item has a label.",
  sample: "You have labelled the whole sample.",
  settle: "There is no disagreement to settle.",
};
let run, state, keys, unsaved, busy = false, figuring = false, stale = false;

function element(tag, text = "", ...children) {
  const made = document.createElement(tag);
  made.textContent = text;
  made.append(...children);
  return made;
}

async function ask(path, body) {
  const headers = { Authorization: `Bearer ${location.hash.slice(1)}` };
  const reply = await fetch(path, body ? { method: "POST", headers, body: JSON.stringify(body) } : { headers })
    .catch(() => { throw new Error("`fleet label` does not answer. Start it again, then repeat what you did."); });
  if (!reply.ok) throw new Error((await reply.json().catch(() => ({}))).error ?? reply.statusText);
  return reply;
}

function complain(text) {
  $("error").textContent = text;
  $("error").hidden = !text;
}

// A key pressed while an answer is on its way is dropped: it would label an item that nobody has seen.
async function move(action, more = {}) {
  if (busy) return;
  busy = true;
  try {
    const sent = { author: sessionStorage.author, view: state?.view ?? "queue", do: action, ...more };
    state = await (await ask("move", sent)).json();
    unsaved = undefined;
    complain("");
    show();
    showFigures();
  } catch (error) {
    complain(`${action === "label" ? "Not saved: " : ""}${error.message}`);
  } finally {
    busy = false;
  }
}

function label(code) {
  if (!state.item || busy) return;
  // An answer that is given again keeps its id, in case the first did arrive.
  if (unsaved?.label !== code) unsaved = { item: state.item.id, label: code, act: crypto.randomUUID() };
  move("label", unsaved);
}

const skip = () => state.item && move("skip", { item: state.item.id });
const undo = () => state.last && move("undo", { act: state.last.act });
const meaning = (code) => run.codebook.find((entry) => entry.code === code)?.meaning ?? code;
const figure = (value) => (value === null ? "not defined yet" : value.toFixed(2));

function show() {
  const { item, view, last } = state;
  for (const part of [document.querySelector("main"), document.querySelector("nav"), $("who")]) part.hidden = false;
  $("sign").hidden = true;
  $("who").textContent = sessionStorage.author;
  for (const name of VIEWS) {
    $(`view-${name}`).setAttribute("aria-current", name === view);
    $(`view-${name}`).lastChild.textContent = state.waiting[name];
  }
  const share = Math.floor(state.weight * 100 + 1e-6);
  $("progress").textContent = `${state.labelled} of ${state.items} items are labelled. They carry ${share}% of the weight in the scores.`;
  $("last").textContent = last ? `Last: “${meaning(last.label)}” for ${last.title}` : "";
  $("undo").disabled = !last;
  for (const button of [$("skip"), ...$("codebook").children]) button.disabled = !item;
  $("card").hidden = !item;
  $("done").hidden = Boolean(item);
  $("done").textContent = DONE[view];
  if (item) showItem(item);
}

function showItem(item) {
  $("item").textContent = item.id;
  $("title").textContent = item.title ?? "No title was captured.";
  $("channel").textContent = item.channel ?? "";
  $("description").textContent = item.description ?? "No description was captured.";
  $("description").className = item.description ? "" : "quiet";
  $("description").scrollTop = 0;
  $("link").hidden = !item.url?.startsWith("https://");
  $("link").href = $("link").hidden ? "" : item.url;
  $("votes").replaceChildren(...item.votes.map((vote) => element("li", `${vote.author}: ${meaning(vote.label)}`)));
  showPicture(item.id);
}

async function showPicture(id) {
  $("picture").hidden = $("no-picture").hidden = true;
  const picture = await ask(`picture?${new URLSearchParams({ item: id })}`).then((reply) => reply.blob(), () => null);
  if (!picture || id !== state.item?.id) return;
  URL.revokeObjectURL($("picture").src);
  if (picture.size) $("picture").src = URL.createObjectURL(picture);
  $(picture.size ? "picture" : "no-picture").hidden = false;
}

async function showFigures() {
  stale = true;
  if (figuring) return;
  figuring = true;
  while (stale) {
    stale = false;
    const figures = await ask("figures").then((reply) => reply.json()).catch(() => null);
    if (!figures) break;
    const { items, alpha, pairs } = figures.agreement;
    $("bounds").replaceChildren(...figures.means.flatMap(interval));
    $("agreement").replaceChildren(
      element("p", items ? `Krippendorff's alpha: ${figure(alpha)}, on ${items} shared.` : "No item has two people's labels yet."),
      ...pairs.map((pair) => element("p", `Cohen's kappa, ${pair.authors.join(" and ")}: ${figure(pair.kappa)}, on ${pair.items}.`)),
    );
  }
  figuring = false;
}

function interval({ observation, value, low, high }) {
  const span = element("div"), scale = element("div", "", span);
  scale.className = "scale";
  span.style.marginLeft = `${(low + 1) * 50}%`;
  span.style.width = `${(high - low) * 50}%`;
  const about = value === null || low === high ? "" : " (95% interval)";
  return [element("p", `${PAGES.get(observation) ?? `Pages recorded as “${observation}”`}: ${figure(low)} to ${figure(high)}${about}`), scale];
}

// A class's key is its code where that is one character, so that 1 never stands for anything but class 1.
function keysOf(codebook) {
  const own = codebook.map(({ code }) => (code === "-1" ? "-" : code.length === 1 ? code.toLowerCase() : null));
  const free = [..."1234567890abcdefghijklmnopqrstuvwxyz"].filter((key) => !own.includes(key));
  const numbered = codebook.some(({ code }) => /\d/.test(code));
  if (numbered) free.sort((a, b) => /\d/.test(a) - /\d/.test(b));
  return own.map((key, place) => (key && own.indexOf(key) === place ? key : free.shift()));
}

function askName() {
  document.querySelector("main").hidden = document.querySelector("nav").hidden = $("who").hidden = true;
  $("sign").hidden = false;
  $("author").focus();
}

async function start() {
  run = await (await ask("run")).json();
  keys = keysOf(run.codebook);
  $("name").textContent = document.title = `Labelling ${run.name}`;
  $("simulated").hidden = !run.simulated;
  $("codebook").append(...run.codebook.map(({ code, meaning, score }, place) => {
    const worth = element("small", score === null ? "left out" : `scores ${score}`);
    const button = element("button", "", element("kbd", keys[place]), element("span", meaning), worth);
    button.onclick = () => { button.blur(); label(code); };
    return button;
  }));
  for (const view of VIEWS) $(`view-${view}`).onclick = () => move("look", { view });
  $("skip").onclick = skip;
  $("undo").onclick = undo;
  $("who").onclick = askName;
  $("sign").onsubmit = (event) => {
    event.preventDefault();
    sessionStorage.author = $("author").value.trim();
    move("look");
  };
  addEventListener("keydown", (event) => {
    if (document.querySelector("main").hidden || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    const place = keys.indexOf(event.key.toLowerCase());
    const action = place >= 0 ? () => label(run.codebook[place].code) : { ArrowRight: skip, ArrowLeft: undo }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  });
  if (sessionStorage.author) move("look");
  else askName();
}

addEventListener("hashchange", () => location.reload());
start().catch((error) => complain(error.message));
