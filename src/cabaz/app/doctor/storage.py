"""Checks the household's two databases."""

from cabaz.app.damage import find_damage
from cabaz.app.doctor.findings import Finding, failed, passed
from cabaz.app.settings import Settings
from cabaz.grocery.values import BadInput, reason
from cabaz.runtime import Failure


async def check_storage(settings: Settings) -> Finding:
    try:
        damage = await find_damage(settings)
    except (BadInput, Failure) as error:
        return failed("storage", error)
    if damage:
        return Finding("storage", "failed", tuple(damage))
    return passed("storage", reason("damage.none"))
