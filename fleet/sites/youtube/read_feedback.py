"""Whether the site took a puppet's feedback. The page hides the card before it knows, so that alone is no proof."""

from dataclasses import replace

from fleet.base.settings import Settings
from fleet.base.task import Task
from fleet.page import Outcome, Page
from fleet.sites.base import Evidence, Response
from fleet.sites.youtube.data import UnknownLayout, decode, dig
from fleet.sites.youtube.read_profile import read_profile


def read_feedback(task: Task, settings: Settings, evidence: Evidence) -> Page:
    facts, from_history = {"video": task.args.get("item"), **evidence.notes}, task.action == "remove_from_history"
    page = read_profile(replace(task, action="watch_history" if from_history else "sign_in"), settings, evidence)
    if not page.outcome.usable:
        return page
    answers = [response for response in evidence.responses if response.role]
    if not (answers and all(map(_is_processed, answers))):
        return Page(Outcome.FAILED, "feedback_not_taken", facts=facts)
    stays = any(item.id == facts["video"] for shown in page.lists for item in shown.items)
    if stays or not (from_history or evidence.notes.get("card_gone")):
        return Page(Outcome.FAILED, "card_stays", facts=facts)
    return Page(Outcome.OK, facts=facts)


def _is_processed(response: Response) -> bool:
    try:
        return dig(decode(response.body.decode(errors="replace")), "feedbackResponses.0.isProcessed") is True
    except (ValueError, UnknownLayout):
        return False
