const attributed = (text, more = "") => el("span", { class: `yt-core-attributed-string ${more}`, role: "text" }, text);

// As on the real site, the card goes at once, whatever the answer will be.
function menuButton(card) {
  const button = el("button", { "aria-label": "More actions" }, "⋮");
  const entry = ({ listItemViewModel: newer, menuServiceItemRenderer: older }) => {
    const command = newer?.rendererContext.commandContext.onTap.innertubeCommand ?? older.serviceEndpoint;
    const element = el(newer ? "yt-list-item-view-model" : "ytd-menu-service-item-renderer", {}, textOf(newer?.title ?? older.text));
    element.onclick = () => {
      $("tp-yt-iron-dropdown").remove();
      if (!command.feedbackEndpoint) return api("flag/get_form", {});
      button.closest(".lockup, .card").replaceChildren(el("div", { class: "ytDismissibleItemReplacedContent" }, "Video removed"));
      api("feedback", { feedbackTokens: [command.feedbackEndpoint.feedbackToken] });
    };
    return element;
  };
  button.onclick = () => {
    $("tp-yt-iron-dropdown")?.remove();
    $("ytd-app").append(el("tp-yt-iron-dropdown", {}, ...card.menu.items.map(entry)));
  };
  return button;
}

function lockup(card) {
  const href = urlOf(card.rendererContext.commandContext.onTap.innertubeCommand);
  const about = card.metadata.lockupMetadataViewModel;
  const image = card.contentImage.collectionThumbnailViewModel?.primaryThumbnail ?? card.contentImage;
  const badge = image.thumbnailViewModel.overlays[0].thumbnailOverlayBadgeViewModel.thumbnailBadges[0].thumbnailBadgeViewModel;
  const style = badge.badgeStyle.endsWith("LIVE") ? "live" : "default";
  const thumbnail = el("yt-thumbnail-view-model", {},
    el("yt-thumbnail-badge-view-model", {},
      el("badge-shape", { class: `yt-badge-shape yt-badge-shape--thumbnail-${style}` },
        el("div", { class: "yt-badge-shape__text" }, badge.text))));
  const rows = about.metadata.contentMetadataViewModel.metadataRows.map((row) =>
    el("div", { class: "yt-content-metadata-view-model__metadata-row" },
      ...row.metadataParts.flatMap((part, index) => [
        ...(index ? [el("span", { class: "yt-content-metadata-view-model__delimiter", "aria-hidden": true }, " • ")] : []),
        attributed(part.text.content, "yt-content-metadata-view-model__metadata-text"),
      ])));
  return el("yt-lockup-view-model", { class: "lockup" },
    el("div", { class: `yt-lockup-view-model content-id-${card.contentId}` },
      el("a", { href, class: "yt-lockup-view-model__content-image", "aria-hidden": true, tabindex: -1 },
        image === card.contentImage ? thumbnail : el("yt-collection-thumbnail-view-model", {}, thumbnail)),
      el("yt-lockup-metadata-view-model", {},
        ...(about.title ? [el("h3", { title: about.title.content },
          el("a", { href, class: "yt-lockup-metadata-view-model__title" }, attributed(about.title.content)))] : []),
        el("yt-content-metadata-view-model", {}, ...rows),
        ...(card.menu ? [menuButton(card)] : []))));
}

const olderCard = (tag) => (card) => {
  const href = urlOf(card.navigationEndpoint);
  const title = textOf(card.title);
  const facts = [card.shortViewCountText ?? card.viewCountText, card.publishedTimeText].filter(Boolean);
  return el(tag, { class: "card" },
    el("a", { id: "thumbnail", href, "aria-hidden": true, tabindex: -1 }, textOf(card.lengthText)),
    el("div", { class: "details" },
      el("a", { href, class: "yt-simple-endpoint", style: "display: block" },
        el("h3", {}, el("span", { id: "video-title", title }, title)),
        el("ytd-channel-name", {}, el("yt-formatted-string", { id: "text" }, textOf(card.longBylineText))),
        el("div", { id: "metadata-line" },
          ...facts.flatMap((fact) => [el("span", { class: "inline-metadata-item" }, textOf(fact)), " "]))),
      ...(card.badges ? [el("div", { class: "badge badge-style-type-live-now-alternate" }, "LIVE")] : [])),
    ...(card.menu ? [el("ytd-menu-renderer", {}, el("yt-icon-button", { id: "button" }, menuButton(card)))] : []));
};

const advertCard = (tag) => () => el(tag, { class: "card" }, `${ytcfg.get("MSGS").Sponsored}: an invented offer`);

function continuation(card) {
  const button = el("button", {}, textOf(card.button.buttonRenderer.text));
  const element = el("ytd-continuation-item-renderer", {}, button);
  const observer = new IntersectionObserver((changes) => changes.some((change) => change.isIntersecting) && load());
  async function load() {
    observer.disconnect();
    if (button.disabled || !element.isConnected) return;
    button.disabled = true;
    try {
      const { commandMetadata, continuationCommand } = card.continuationEndpoint;
      const reply = await api(commandMetadata.webCommandMetadata.apiUrl.split("/").pop(), { continuation: continuationCommand.token });
      const received = reply.onResponseReceivedEndpoints ?? reply.onResponseReceivedActions ?? reply.onResponseReceivedCommands;
      element.replaceWith(...render(received?.[0].appendContinuationItemsAction.continuationItems ?? []));
    } finally {
      button.disabled = false;
    }
  }
  button.onclick = load;
  observer.observe(element);
  return element;
}

const RENDERERS = {
  lockupViewModel: lockup,
  compactVideoRenderer: olderCard("ytd-compact-video-renderer"),
  compactRadioRenderer: olderCard("ytd-compact-radio-renderer"),
  compactPlaylistRenderer: olderCard("ytd-compact-playlist-renderer"),
  videoRenderer: olderCard("ytd-video-renderer"),
  adSlotRenderer: advertCard("ytd-ad-slot-renderer"),
  promotedSparklesWebRenderer: advertCard("ytd-promoted-sparkles-web-renderer"),
  continuationItemRenderer: continuation,
  reelShelfRenderer: (shelf) => el("ytd-reel-shelf-renderer", { class: "card" },
    ...shelf.items.map(({ shortsLockupViewModel: short }) => el("ytm-shorts-lockup-view-model", {},
      el("a", { href: urlOf(short.onTap.innertubeCommand) }, "Short: ", textOf(short.overlayMetadata.primaryText))))),
  relatedChipCloudRenderer: () => el("yt-related-chip-cloud-renderer", {}),
  itemSectionRenderer: (section) => el("ytd-item-section-renderer", {}, el("div", { id: "contents" }, ...render(section.contents))),
  richItemRenderer: (item) => el("ytd-rich-item-renderer", {}, ...render([item.content])),
  richSectionRenderer: (item) => el("ytd-rich-section-renderer", {}, ...render([item.content])),
  feedNudgeRenderer: (nudge) => el("ytd-feed-nudge-renderer", {}, textOf(nudge.title)),
  backgroundPromoRenderer: (promo) => el("ytd-background-promo-renderer", {}, textOf(promo.title)),
  showingResultsForRenderer: (notice) => el("yt-showing-results-for-renderer", {}, "Showing results for ", textOf(notice.correctedQuery)),
  messageRenderer: (message) => el("ytd-message-renderer", {}, textOf(message.text)),
  notificationMultiActionRenderer: (notice) => el("yt-lockup-view-model", { class: "lockup" },
    el("div", { class: "ytDismissibleItemReplacedContent" }, textOf(notice.responseText))),
  // The "layout" and "unknown_card" faults: a card that no parser has met.
  tileViewModel: (card) => el("yt-tile-view-model", { class: "card" }, textOf(card.title ?? card.metadata?.lockupMetadataViewModel.title)),
};

function render(entries) {
  return entries.flatMap((entry) => Object.entries(entry).map(([kind, body]) => RENDERERS[kind](body)));
}
