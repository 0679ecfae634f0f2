"""The stand-in as the rehearsal sees it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from aiohttp import web

from fleet.base.task import Task
from fleet.errors import UserError
from fleet.experiment.model import Experiment
from fleet.plan.steps import Plan, Puppet
from fleet.rehearsal.base import Planted, StandIn, Visit
from fleet.rehearsal.video import data_api, media
from fleet.rehearsal.video.accounts import Accounts
from fleet.rehearsal.video.catalogue import Catalogue
from fleet.rehearsal.video.check import check_watches
from fleet.rehearsal.video.consent import consent_host
from fleet.rehearsal.video.knobs import Knobs
from fleet.rehearsal.video.main_host import MainHost
from fleet.rehearsal.video.recommender import Recommender
from fleet.rehearsal.video.truth import Truth
from fleet.rehearsal.video.visitors import Visitors
from fleet.rehearsal.video.watching import Watching

_OF_PAGE = ("wall", "sign_out", "error", "hang", "consent", "service_worker")
_OF_PLAYER = ("stall", "cut_off", "no_play", "stats_fail", "advert")
_OF_LIST = ("layout", "odd_cards", "unknown_card", "mix", "more_fails", "more_hangs", "more_cut", "more_empty")
FAULTS = dict.fromkeys((*_OF_PAGE, *_OF_PLAYER, *_OF_LIST), ("watch",)) | {
    "history_off": ("home", "history"),
    "account_on_hold": ("home", "history", "watch"),
}


class VideoSite(StandIn):
    faults: Mapping[str, tuple[str, ...]] = FAULTS
    deliberate = incidental = frozenset({"clear_watch_history"})
    common_cookies = frozenset({"SOCS", "PREF"})

    def __init__(self, experiment: Experiment, folder: Path | None = None) -> None:
        super().__init__(experiment, folder)
        if experiment.tree is None:
            raise UserError(f"{experiment.name}: the video stand-in has no search; it needs a [tree] table")
        knobs = Knobs.of(experiment)
        self.catalogue = Catalogue(experiment, knobs)
        recommender = Recommender(self.catalogue, knobs, experiment.rehearsal.speedup)
        self.truth = Truth(experiment, self.catalogue, recommender, knobs)
        self._visitors = Visitors(folder, experiment.seed, knobs)
        self._watching = Watching(experiment, self.catalogue, recommender, knobs)
        self._main = MainHost(self.catalogue, self._visitors, self._watching)
        self._accounts = Accounts(self._visitors, knobs.manual_sign_in)

    def furnish(self) -> Experiment:
        assert self.experiment.tree is not None
        invented = {
            "training": {name: tuple(v.id for v in videos) for name, videos in self.catalogue.training.items()},
            "seeds": {name: video.id for name, video in self.catalogue.seeds.items()},
        }
        return self.experiment.model_copy(update={"tree": self.experiment.tree.model_copy(update=invented)})

    def planted(self, puppets: Sequence[Puppet]) -> list[Planted]:
        return self.truth.contrasts(puppets)

    def expects(self, task: Task, puppet: Puppet) -> Mapping[str, Any] | None:
        """Ranks, clicks and cleared histories are left to `check_log`, as they show only over several requests."""
        if task.action not in ("train", "node"):
            return None
        return {"action": "watch", **({"video": task.args["video"]} if "video" in task.args else {"recommended": True})}

    def check_log(self, requests: Mapping[str, Sequence[Mapping[str, Any]]], plan: Plan) -> dict[str, Any]:
        return check_watches(requests, plan)

    async def handle(self, request: web.Request, visit: Visit) -> web.StreamResponse:
        match host := request.url.host or "":
            case "www.youtube.com" | "youtube.com":
                return await self._main.handle(request, visit)
            case "s.youtube.com":
                return media.report(request, visit, self._visitors, self._watching)
            case "consent.youtube.com":
                return await consent_host(request, visit)
            case "accounts.google.com":
                return await self._accounts.sign_in(request, visit)
            case "accounts.google.de":
                return self._accounts.in_country(request, visit)
            case "myactivity.google.com":
                return self._accounts.activity(request, visit)
            case "www.googleapis.com" | "youtube.googleapis.com" if request.path == "/youtube/v3/videos":
                visit.entry.update(action="data_api", ids=len(data_api.asked(request, "id")))
                return data_api.list_videos(request, self.catalogue.videos)
            case _ if host.endswith(".googlevideo.com"):
                return media.stream(request, visit, self.catalogue.videos)
        raise web.HTTPNotFound
