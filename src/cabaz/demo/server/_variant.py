"""Ways in which the live shop may differ from its captured pages."""

from dataclasses import dataclass
from typing import Literal


@dataclass
class Variant:
    """Each can be changed while the shop is being served."""

    human_check: Literal["cdn", "recaptcha"] | None = None
    """`cdn` stands in front of pages until answered, and only for the browser that answered.
    `recaptcha` is a dialog on a signed-in page."""
    checked_action: str | None = None
    """The only action that has the check. By default, all do."""
    sign_in_callback: str = "Login-OAuthReentry"
    whole_pieces: bool = False
    """An add reads `quantity` as a whole number of pieces, and drops any fraction."""
    search_redirects: bool = False
    """A search for a shelf's name redirects to that category's page."""
