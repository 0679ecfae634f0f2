"""The site's own settings, and what differs between marketplaces."""

import re
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, field_validator

from fleet.base.settings import Settings

# Each marketplace's id and region.
MARKETPLACES = {
    "amazon.com": ("ATVPDKIKX0DER", "na"),
    "amazon.ca": ("A2EUQ1WTGCTBG2", "na"),
    "amazon.com.mx": ("A1AM78C64UM0Y8", "na"),
    "amazon.com.br": ("A2Q3Y263D00KWC", "na"),
    "amazon.co.uk": ("A1F83G8C2ARO7P", "eu"),
    "amazon.de": ("A1PA6795UKMFR9", "eu"),
    "amazon.fr": ("A13V1IB3VIYZZH", "eu"),
    "amazon.it": ("APJ6JRA9NG5V4", "eu"),
    "amazon.es": ("A1RKKUPIHCS9HS", "eu"),
    "amazon.nl": ("A1805IZSGTT6HS", "eu"),
    "amazon.se": ("A2NODRKZP88ZB9", "eu"),
    "amazon.pl": ("A1C3SOZRARQ6R3", "eu"),
    "amazon.com.be": ("AMEN7PMS3EDWL", "eu"),
    "amazon.ie": ("A28R8C7NBKEWEA", "eu"),
    "amazon.eg": ("ARBP9OOSHTCHU", "eu"),
    "amazon.co.za": ("AE08WJ6YKNBMC", "eu"),
    "amazon.com.tr": ("A33AVAJ2PDY3EV", "eu"),
    "amazon.ae": ("A2VIGQ35RCS4UG", "eu"),
    "amazon.sa": ("A17E79C6D8DWNP", "eu"),
    "amazon.in": ("A21TJRUUN4KGV", "eu"),
    "amazon.co.jp": ("A1VC38T7YXB528", "fe"),
    "amazon.com.au": ("A39IBJ37TRP1C6", "fe"),
    "amazon.sg": ("A19VAU5U5O7RUS", "fe"),
}
# One shop's autocomplete host serves its whole region. Another host answers with an empty list.
_COMPLETION = {"na": "amazon.com", "eu": "amazon.co.uk", "fe": "amazon.co.jp"}


class Options(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        coerce_numbers_to_str=True,
        str_strip_whitespace=True,
        use_attribute_docstrings=True,
    )

    marketplace: str = "amazon.com"
    """Which shop, such as "amazon.de" or "amazon.co.jp"."""
    location: Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9 -]{1,11}$")] | None = None
    """The postal code that is set as the place of delivery, and that every page should then show."""
    location_name: Annotated[str, Field(min_length=1, max_length=80)] | None = None
    """The place that pages should name where they show no postal code."""
    department: Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9_-]{0,59}$")] | None = None
    """The search alias, such as "stripbooks"; all departments unless set."""

    @field_validator("marketplace")
    @classmethod
    def _known(cls, text: str) -> str:
        name = re.sub(r"^(https?://)?(www\.)?|/$", "", text.lower())
        if name not in MARKETPLACES:
            raise ValueError(f"not a marketplace; there are {', '.join(MARKETPLACES)}")
        return name

    @classmethod
    def of(cls, settings: Settings) -> "Options":
        return cls.model_validate(settings.site)

    @property
    def host(self) -> str:
        return f"www.{self.marketplace}"

    @property
    def region(self) -> str:
        return MARKETPLACES[self.marketplace][1]

    @property
    def completion_host(self) -> str:
        return f"completion.{_COMPLETION[self.region]}"

    def is_at(self, shown: str | None) -> bool:
        """Whether the delivery line of a page names the place that was asked for."""
        place = _squeezed(shown or "")
        if self.location and (not self.location_name or re.search(r"\d", place)):
            code = _squeezed(self.location)
            # British and Canadian codes are shown without their last characters.
            return (code if code.isdigit() or len(code) < 5 else code[:-2]) in place
        return _squeezed(self.location_name or "") in place


def _squeezed(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
