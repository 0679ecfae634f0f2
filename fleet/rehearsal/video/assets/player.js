// Gives #movie_player its API. Returns the function that loads a player reply into it.
function makePlayer(onAutoplay) {
  const player = $("#movie_player"), video = $("video"), adModule = $(".ytp-ad-module"), toggle = $(".ytp-autonav-toggle-button");
  let reply, cpn, advert, timer, state = -1, reportedTo = 0, reached = 0, begun = false;

  const emit = (name, detail) => player.dispatchEvent(new CustomEvent(name, { detail }));
  const ping = (url) => fetch(url, { credentials: "include", keepalive: true }).catch(() => {});

  function setState(next) {
    state = next;
    for (const [name, value] of Object.entries({ ended: 0, playing: 1, paused: 2, buffering: 3 })) {
      player.classList.toggle(`${name}-mode`, next === value);
    }
    emit("onStateChange", next);
  }

  // Reports the stretch played since the last report. An advert's time and a jump are never part of one.
  function flush() {
    if (advert || !begun) return;
    if (!video.seeking) reached = video.currentTime;
    if (reached <= reportedTo) return;
    const [st, et] = [reportedTo.toFixed(3), reached.toFixed(3)];
    reportedTo = reached;
    ping(`${reply.playbackTracking.videostatsWatchtimeUrl.baseUrl}&cpn=${cpn}&st=${st}&et=${et}&cmt=${et}`);
  }

  function play(url) {
    if (reply.simulatedStallAt === 0) return setState(3);
    video.src = url;
    if (!$("ytd-consent-bump-v2-lightbox")) video.play().catch(() => {});
  }

  function showAdvert(spot) {
    advert = spot;
    player.classList.toggle("ad-showing", Boolean(spot));
    player.classList.toggle("ad-interrupting", Boolean(spot));
    adModule.replaceChildren();
    if (!spot) return;
    const skip = el("button", { class: "ytp-skip-ad-button", style: "display: none" }, ytcfg.get("MSGS").Skip);
    skip.onclick = (event) => event.isTrusted && endAdvert("skipped");
    adModule.append(skip);
    emit("onAdStart");
  }

  function endAdvert(how) {
    ping(`${advert.pingUrl}?event=${how}`);
    play(reply.streamingData.formats[0].url);
    showAdvert(undefined);
    emit("onAdFinish");
  }

  function stall() {
    video.playbackRate = 0;
    setState(3);
  }

  video.onplaying = () => {
    setState(1);
    if (advert) return;
    if (!begun) ping(`${reply.playbackTracking.videostatsPlaybackUrl.baseUrl}&cpn=${cpn}&cmt=0`);
    begun = true;
    if (reply.simulatedStallAt) timer = setTimeout(stall, (reply.simulatedStallAt - video.currentTime) * 1000);
  };
  video.ontimeupdate = () => {
    if (advert) {
      if (video.currentTime * 1000 >= advert.skipOffsetMilliseconds) adModule.firstChild.style.display = "";
    } else if (!video.seeking) {
      reached = video.currentTime;
      if (reached - reportedTo >= 10) flush();
    }
  };
  video.onseeking = () => {
    flush();
    reportedTo = reached = video.currentTime;
  };
  video.onpause = () => {
    flush();
    if (!video.ended) setState(2);
  };
  video.onended = () => {
    if (advert) return endAdvert("ended");
    flush();
    setState(0);
    if (new URLSearchParams(location.search).has("list")) return onAutoplay();
    timer = setTimeout(() => toggle.getAttribute("aria-checked") === "true" && onAutoplay(), 5000);
  };
  addEventListener("pagehide", flush);

  toggle.setAttribute("aria-checked", !/\bPREF=[^;]*f5=30000/.test(document.cookie));
  toggle.closest("button").onclick = () => {
    const on = toggle.getAttribute("aria-checked") !== "true";
    toggle.setAttribute("aria-checked", on);
    const preferences = new URLSearchParams(document.cookie.match(/\bPREF=([^;]*)/)?.[1]);
    preferences.set("f5", on ? "20000" : "30000");
    document.cookie = `PREF=${preferences}; domain=.youtube.com; path=/; max-age=31536000; secure`;
  };
  $(".ytp-play-button").onclick = () => (video.paused ? player.playVideo() : player.pauseVideo());

  Object.assign(player, {
    getVideoData: () => ({
      video_id: reply.videoDetails?.videoId ?? $("ytd-watch-flexy").getAttribute("video-id"),
      title: reply.videoDetails?.title ?? "",
      isLive: Boolean(reply.videoDetails?.isLive),
    }),
    getPlayerResponse: () => reply,
    getCurrentTime: () => video.currentTime,
    getDuration: () => (advert ? video.duration || 0 : Number(reply.videoDetails?.lengthSeconds ?? 0)),
    getPlayerState: () => state,
    playVideo: () => void video.play().catch(() => {}),
    pauseVideo: () => video.pause(),
    seekTo(seconds) {
      flush();
      video.currentTime = seconds;
    },
    mute: () => void (video.muted = true),
    setPlaybackRate: (rate) => void (video.playbackRate = rate),
    setPlaybackQualityRange() {},
  });

  return (next) => {
    flush();
    clearTimeout(timer);
    [reply, cpn, begun, reportedTo, reached] = [next, crypto.randomUUID().slice(-12), false, 0, 0];
    $(".ytp-error")?.remove();
    setState(-1);
    showAdvert(reply.adPlacements?.[0].adPlacementRenderer.renderer.instreamVideoAdRenderer);
    if (reply.playabilityStatus.status === "OK") return play((advert ?? reply.streamingData.formats[0]).url);
    video.removeAttribute("src");
    video.load();
    player.append(el("div", { class: "ytp-error", role: "alert" }, reply.playabilityStatus.reason));
  };
}
