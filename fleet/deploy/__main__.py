"""`python -m fleet.deploy` builds the image ahead of time, where there is a Docker daemon."""

from fleet.deploy.deployments import choose_engine
from fleet.engines import daemon, image

if __name__ == "__main__" and choose_engine(None) == "docker":
    print(image.ensure_image(daemon.connect(timeout_s=1800), print))
