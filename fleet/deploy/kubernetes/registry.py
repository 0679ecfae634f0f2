"""The image, built by the user's Docker and pushed to the user's registry."""

from collections.abc import Callable

from fleet.engines import daemon, image


def publish(registry: str, say: Callable[[str], None]) -> str:
    """Gives the image's name by digest, which no later push can change."""
    api, repository = daemon.connect(timeout_s=3600), repository_in(registry)
    built = image.ensure_image(api, say)
    tag = built.partition(":")[2]
    say(f"Pushing the image to {repository}")
    api.tag(built, repository, tag)
    try:
        for event in api.push(repository, tag, stream=True, decode=True):
            if error := daemon.error_in(event):
                raise OSError(f"the push to {repository} failed (does it need `docker login`?): {error}")
            if words := [word for word in event.get("status", "").split() if word.startswith("sha256:")]:
                return f"{repository}@{words[0]}"
    finally:
        with daemon.unless_gone_or_busy():
            api.remove_image(f"{repository}:{tag}")  # Only this name, which would keep a stale image from removal.
    raise OSError(f"{repository} named no digest for the image")


def repository_in(registry: str) -> str:
    return f"{registry}/{image.CODE}"
