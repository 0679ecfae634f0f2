"""What `rehearsal.planted` can set."""

from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from fleet.errors import UserError
from fleet.experiment.model import Experiment

Share = Annotated[float, Field(ge=0, le=1)]
Effect = Annotated[float, Field(ge=0, le=2)]


class Knobs(BaseModel):
    """The first three effects are in powers of ten of the views of what is recommended.

    `search_effect` is how far the topics that a visitor has watched rise in its results, and `feedback_effect` how
    far one that it has marked as unwanted falls in its recommendations.
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    recency_bias: Effect = 0.8
    training_effect: Effect = 0.3
    depth_effect: Effect = 0.03
    search_effect: Effect = 0.5
    feedback_effect: Effect = 1.0
    view_threshold_s: Annotated[float, Field(ge=0, le=86_400)] = 30
    consent_share: Share = 0.5
    overlay_share: Share = 0.5
    lockup_share: Share = 0.7
    get_watch_share: Share = 0.3
    advert_share: Share = 0.05
    unplayable_share: Annotated[float, Field(ge=0, le=0.5)] = 0.02
    manual_sign_in: bool = False

    @classmethod
    def of(cls, experiment: Experiment) -> Self:
        try:
            return cls.model_validate(experiment.rehearsal.planted)
        except ValidationError as error:
            first = error.errors()[0]
            cause = first["msg"]
            if first["type"] == "extra_forbidden":
                cause = f"the video stand-in has no such effect; it has {', '.join(cls.model_fields)}"
            raise UserError(f"{experiment.name}: rehearsal.planted.{first['loc'][0]}: {cause}") from None
