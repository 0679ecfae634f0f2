"""What a puppet can do on the site."""

from fleet.sites.actions import Action, Argument, tree_walk
from fleet.sites.youtube.search_options import OPTIONS

WATCHES = ("watch", "train", "node")
FEEDS = ("home", "search")

_TOP = Argument("count", 20)

ACTIONS = {
    "watch": Action(
        "watches {item}",
        {
            "item": Argument("item"),
            "for": Argument("amount", "{watch}"),
            "cap": Argument("duration", "30m"),
            "top": _TOP,
            "interaction": Argument("text", "{interaction}", ("get", "click")),
        },
        lists="Up Next",
    ),
    "home": Action("loads the home feed", {"top": _TOP}, lists="recommendations"),
    "search": Action(
        "searches for {query}",
        {
            "query": Argument(),
            "top": _TOP,
            **{name: Argument("text", values[0], values) for name in OPTIONS if (values := tuple(OPTIONS[name]))},
        },
        lists="results",
        query=True,
    ),
    **tree_walk(),
}
