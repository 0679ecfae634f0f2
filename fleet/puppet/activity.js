// What the page may still be waiting for. Runs with the browser's own privileges; no page can see it.
// The argument is the name of one of the functions at the end.

const TYPE = Ci.nsIContentPolicy;
const DATA = [TYPE.TYPE_FETCH, TYPE.TYPE_XMLHTTPREQUEST];
const AWAITED = [...DATA, TYPE.TYPE_DOCUMENT, TYPE.TYPE_SUBDOCUMENT, TYPE.TYPE_SCRIPT, TYPE.TYPE_WEBSOCKET];
const REQUESTS_KEPT = 1000;

function header(channel, name) {
  try {
    return channel.getResponseHeader(name);
  } catch {
    return null; // No such header, or no answer yet.
  }
}

function describe({number, channel, type}) {
  const answer = header(channel, "Content-Type") || "";
  let status = null;
  try {
    status = channel.responseStatus;
  } catch {}
  return {
    number, status, method: channel.requestMethod, url: channel.URI.specIgnoringRef.slice(0, 2000),
    data: DATA.includes(type), refused: !!header(channel, "Fleet-Refused"),
    stream: type == TYPE.TYPE_WEBSOCKET || answer.startsWith("text/event-stream"),
    media: /^(video|audio|image)\/|^application\/vnd\.yt-ump/.test(answer),
    broken: !Components.isSuccessCode(channel.status)
      && ![Cr.NS_BINDING_ABORTED, Cr.NS_ERROR_ABORT, Cr.NS_BINDING_REDIRECTED].includes(channel.status),
  };
}

// Runs in the page's process. All the timers of a window or a worker share one, set for whichever is due first.
const IN_PAGE = `
  const timers = Components.classes["@mozilla.org/timer-manager;1"].getService(Components.interfaces.nsITimerManager);
  return {
    timers: timers.getTimers().filter(timer => timer.name.startsWith("TimeoutExecutor")).map(timer => timer.delay),
    drawing: window.windowUtils.refreshDriverHasPendingTick,
    parsing: window.document.readyState == "loading",
  };`;

const calls = {
  watch() {
    const seen = window.fleetRequests = {open: new Map(), ended: [], count: 0};
    seen.end = id => {
      if (seen.open.has(id)) seen.ended.push({...describe(seen.open.get(id)), open: false});
      seen.open.delete(id);
      seen.ended.splice(0, seen.ended.length - REQUESTS_KEPT);
    };
    Services.obs.addObserver(subject => {
      const channel = subject.QueryInterface(Ci.nsIHttpChannel), type = channel.loadInfo.externalContentPolicyType;
      if (!AWAITED.includes(type) || channel.loadInfo.loadingPrincipal?.isSystemPrincipal) return;
      if (type == TYPE.TYPE_DOCUMENT) {
        seen.open.clear();
        seen.ended = [];
      }
      seen.open.set(channel.channelId, {number: ++seen.count, channel, type});
    }, "http-on-modify-request");
    Services.obs.addObserver(
      subject => seen.end(subject.QueryInterface(Ci.nsIHttpChannel).channelId), "http-on-stop-request");
  },

  // Requests come first: one that ends while the page is being asked must not pass for one that it has dealt with.
  async sample() {
    const seen = window.fleetRequests;
    const before = seen.count, open = [...seen.open.values()].filter(each => each.channel.isPending());
    const requests = [...seen.ended, ...open.map(each => ({...describe(each), open: true}))];
    const page = window.gBrowser.selectedBrowser.browsingContext.currentWindowGlobal;
    try {
      const inPage = await page.getActor("MarionetteCommands")
        .executeScript(IN_PAGE, [], {sandboxName: "system", newSandbox: false});
      return inPage && {
        ...inPage, requests, asking: seen.count != before,
        window: page.innerWindowId, processes: [page.osPid, Services.appinfo.processID],
      };
    } catch (error) {
      if (["AbortError", "InactiveActor", "InvalidStateError"].includes(error.name)) return null; // It is leaving.
      throw error;
    }
  },
};

return calls[arguments[0]]();
