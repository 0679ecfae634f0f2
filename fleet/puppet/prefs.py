"""Firefox's preferences. They live in the profile, so one read-only Firefox serves any number of runs."""

import json
from collections.abc import Mapping
from pathlib import Path

from fleet.base.settings import Settings
from fleet.puppet.emulation import device_prefs, position_prefs

Prefs = Mapping[str, bool | int | str]

NO_OTHER_ROUTE: Prefs = {
    "network.proxy.type": 1,
    "network.proxy.no_proxies_on": "",
    "network.proxy.allow_hijacking_localhost": True,
    "network.proxy.allow_bypass": False,
    "network.proxy.failover_direct": False,
    "network.trr.mode": 5,
    "network.dns.disablePrefetch": True,
    "network.dns.native_https_query": False,
    "network.http.http3.enable": False,
    "network.http.altsvc.enabled": False,
    "network.webtransport.enabled": False,
    "media.peerconnection.enabled": False,
}

NOTHING_UNSEEN: Prefs = {
    "dom.serviceWorkers.enabled": False,  # One could answer a request from its cache, unheld and unrecorded.
    "network.http.dictionaries.enable": False,  # A capture could not be decoded without the browser's dictionary.
}

NO_OWN_REQUESTS: Prefs = {
    "app.normandy.enabled": False,
    "app.normandy.api_url": "",
    "app.shield.optoutstudies.enabled": False,
    "app.update.auto": False,
    "app.update.disabledForTesting": True,
    "browser.aboutwelcome.enabled": False,
    "browser.discovery.enabled": False,
    "browser.ml.enable": False,
    "browser.newtab.preload": False,
    "browser.newtabpage.enabled": False,
    "browser.newtabpage.activity-stream.testing.shouldInitializeFeeds": False,
    "browser.newtabpage.activity-stream.showSponsoredTopSites": False,
    "browser.pagethumbnails.capturing_disabled": True,
    "browser.places.speculativeConnect.enabled": False,
    "browser.preonboarding.enabled": False,
    "browser.region.network.url": "",
    "browser.region.update.enabled": False,
    "browser.safebrowsing.blockedURIs.enabled": False,
    "browser.safebrowsing.downloads.enabled": False,
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "browser.safebrowsing.provider.mozilla.updateURL": "",
    "browser.search.suggest.enabled": False,
    "browser.search.update": False,
    "browser.shell.checkDefaultBrowser": False,
    "browser.startup.homepage_override.mstone": "ignore",
    "browser.topsites.contile.enabled": False,
    "browser.translations.enable": False,
    "browser.urlbar.merino.endpointURL": "",
    "browser.urlbar.quicksuggest.enabled": False,
    "browser.urlbar.speculativeConnect.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.usage.uploadEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.getAddons.cache.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "extensions.update.enabled": False,
    "geo.provider.network.url": "",
    "identity.fxaccounts.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "media.gmp-manager.url": "data:,",
    "messaging-system.rsexperimentloader.enabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.early-hints.preconnect.enabled": False,
    "network.http.speculative-parallel-limit": 0,
    "network.manage-offline-status": False,
    "network.notify.changed": False,  # When a route changes, Firefox would drop a held request as a dead one.
    "network.predictor.enabled": False,
    "network.prefetch-next": False,
    "security.certerrors.mitm.priming.enabled": False,
    "security.OCSP.enabled": 0,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "telemetry.fog.test.localhost_port": -1,
    "termsofuse.bypassNotification": True,
    "toolkit.telemetry.unified": False,
}

NOTHING_TYPED_IS_KEPT: Prefs = {
    "browser.formfill.enable": False,
    "extensions.formautofill.addresses.enabled": False,
    "extensions.formautofill.creditCards.enabled": False,
    "signon.autofillForms": False,
    "signon.rememberSignons": False,
}

FRUGAL: Prefs = {
    "accessibility.force_disabled": 1,
    "browser.backup.enabled": False,
    "browser.cache.disk.capacity": 131_072,
    "browser.cache.disk.smart_size.enabled": False,
    "browser.cache.memory.capacity": 1024,  # It holds what may not be stored, which only the Back button reuses.
    "browser.sessionhistory.max_entries": 5,
    "browser.sessionhistory.max_total_viewers": 0,
    "browser.tabs.remote.separatePrivilegedContentProcess": False,
    "dom.ipc.keepProcessesAlive.privilegedabout": 0,
    "dom.ipc.processPrelaunch.enabled": False,
    "extensions.webextensions.remote": False,  # There are only Firefox's own.
    "javascript.options.compact_on_user_inactive": False,  # The agent has garbage collected when there is some.
    "network.process.enabled": False,
    "toolkit.telemetry.archive.enabled": False,
    "ui.caretBlinkTime": 0,
}

COMMON: Prefs = {
    "devtools.jsonview.enabled": False,
    "media.autoplay.default": 0,
    "security.fileuri.strict_origin_policy": True,
    "security.webauth.webauthn": False,  # A passkey prompt would wait for a device that no puppet has.
    "toolkit.startup.max_resumed_crashes": -1,
}

# Firefox remembers preferences, so each mode undoes what of the other would harm it.
AUTOMATED: Prefs = {
    "browser.startup.page": 0,
    "browser.sessionstore.resume_from_crash": False,
    "browser.sessionstore.privacy_level": 2,
    "browser.sessionstore.interval": 86_400_000,
    "layout.frame_rate": -1,
    "marionette.port": 0,
}
FOR_A_PERSON: Prefs = {
    "browser.startup.page": 3,
    "browser.sessionstore.resume_from_crash": True,
    "browser.sessionstore.privacy_level": 0,
    "browser.sessionstore.interval": 1000,
    "browser.warnOnQuit": False,
    "browser.warnOnQuitShortcut": False,
    "layout.frame_rate": 30,
}


def write_prefs(profile: Path, settings: Settings, proxy: str, mode: Prefs) -> None:
    host, _, port = proxy.rpartition(":")
    own: Prefs = {
        "network.proxy.http": host,
        "network.proxy.http_port": int(port),
        "network.proxy.ssl": host,
        "network.proxy.ssl_port": int(port),
        "intl.accept_languages": ", ".join(dict.fromkeys([settings.language, settings.language.partition("-")[0]])),
    }
    prefs = {**NO_OTHER_ROUTE, **NOTHING_UNSEEN, **NO_OWN_REQUESTS, **NOTHING_TYPED_IS_KEPT}
    prefs |= {**FRUGAL, **COMMON, **mode, **own}
    prefs |= device_prefs(settings.device) if settings.device else {}
    prefs |= position_prefs(settings.position) if settings.position else {}
    profile.mkdir(mode=0o700, parents=True, exist_ok=True)
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in prefs.items())
    (profile / "user.js").write_text("".join(lines))
