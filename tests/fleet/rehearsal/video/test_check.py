import pytest

from fleet.base.settings import Settings
from fleet.base.task import Task
from fleet.plan.steps import Plan, Puppet, Step

HALF = {"share": 0.5, "seconds": None, "cap_s": 15.0}
pytestmark = pytest.mark.parametrize("site", [{"unplayable_share": 0.3}], indirect=True)


@pytest.fixture
def walk(site, viewer, seed):
    """Walks as the plan says, but for what is changed, and gives the check's result."""
    catalogue = site.stand_in.catalogue
    trained = catalogue.training["main"][0]

    async def run(via="click", share=0.5, clear=True, miss=0, pass_over=False):
        await viewer.sign_in()
        await viewer.open(trained.id)
        await viewer.play(trained.length_s / 2)
        if clear:
            await viewer.api("feedback")
        await viewer.open(seed.id)
        await viewer.play(seed.length_s / 2)
        listed = dict(enumerate((catalogue.videos[video] for video in await viewer.scroll()), 1))
        playable = [rank for rank, video in listed.items() if video.status == "ok"]
        wanted = min(listed.keys() - playable) if pass_over else playable[0]
        if pass_over:
            await viewer.open(listed[wanted].id, via)
        video = listed[sorted(playable, key=lambda rank: abs(rank - wanted))[miss]]
        await viewer.open(video.id, via)
        await viewer.play(video.length_s * share)

        puppet = Puppet("p1", "all", {}, Settings(account="clear", interaction="click"))
        tasks = [
            Task("p1", "train", {"video": trained.id, "watch": HALF}),
            Task("p1", "node", {"video": seed.id, "depth": 1, "width": 40, "watch": HALF}),
            Task("p1", "node", {"rank": wanted, "depth": 2, "width": 40, "watch": HALF}),
        ]
        keys = [line["entry"] for line in site.log() if line["entry"]["action"] == "watch"]
        for task, entry in zip(tasks, (entry for entry in keys if not entry["follow"]), strict=True):
            assert site.stand_in.expects(task, puppet).items() <= entry.items()
        steps = tuple(Step(f"s{n}", f"s{n}", 1, (task,)) for n, task in enumerate(tasks))
        steps = (steps[0], Step("clear", "clear", 1, (Task("p1", "clear_watch_history"),)), *steps[1:])
        return site.stand_in.check_log({"p1": site.log()}, Plan((puppet,), steps, 1, 0))

    return run


@pytest.mark.parametrize("pass_over", [False, True])
@pytest.mark.slow
async def test_a_faithful_walk_is_confirmed(walk, pass_over):
    counts = {"watches": 3, "unseen": 0, "ranks": 1, "passed_over": pass_over, "clicks": 1, "adverts": 0, "spoilt": 0}
    assert await walk(pass_over=pass_over) == {**counts, "largest_error_s": 0, "problems": []}


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"via": "script"}, "s2: came by script"),
        ({"via": "get"}, "s2: came by get"),
        ({"share": 0.4}, "s2: played"),
        ({"clear": False}, "s1: had 1 videos in a history"),
        ({"miss": 3}, "s2: opened rank"),
    ],
)
@pytest.mark.slow
async def test_each_departure_is_found(walk, change, problem):
    (found,) = (await walk(**change))["problems"]
    assert problem in found
