"""What a puppet can do on a described site, from its description."""

from fleet.sites.actions import HOME, ITEM, Action, Argument, search
from fleet.sites.base import Activity
from fleet.sites.described.model import Description

_TOP = {"top": Argument("count", None)}


def actions_of(site: Description) -> dict[str, Action]:
    found = {"search": search(tuple(site.sorts)), **({"home": HOME} if site.home else {})}
    if site.item_url:
        lists = "related items" if site.item_page else None
        found["open_item"] = Action("opens the page of {item}", {**ITEM, **(_TOP if lists else {})}, lists)
    for name in site.activities:
        action, on_item = site.actions[name], site.is_on_item(name)
        names = sorted(action.placeholders | ({"item"} if on_item else set()))
        arguments = {each: Argument("item" if each == "item" else "text") for each in names}
        said = " and ".join(f"{{{each}}}" for each in names)
        found[name] = Action(
            action.does or f"does {name}" + f" with {said}" * bool(said),
            arguments | (_TOP if action.lists else {}),
            lists="items" if action.lists else None,
            after="open_item" if on_item else None,
            confirmed_by=action.confirmed_by,
            settings=("consent",) * action.uses_consent,
            query="query" in arguments,
        )
    return found


def activities_of(site: Description) -> dict[str, Activity]:
    """Those that `[search]` can ask for. An item is held several times only where its check shows a `quantity`."""
    found = {"browse": Activity()} if site.item_url else {}
    for name in filter(site.is_on_item, site.activities):
        check = site.actions[name].confirmed_by
        shape = site.actions[check].lists if check else None
        found[name] = Activity(name, check, repeatable=bool(shape and "quantity" in shape.fields))
    return found
