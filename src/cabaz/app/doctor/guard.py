"""Reports what the browser's guard has denied, in this command and in earlier ones."""

from cabaz.app.doctor.findings import Finding, passed, warned
from cabaz.app.settings import Settings
from cabaz.auchan.denials import Denial, DenialLog
from cabaz.auchan.endpoints import Site
from cabaz.auchan.folder import Folder
from cabaz.grocery.values import BadInput, reason


def denied_requests(settings: Settings) -> list[Denial]:
    try:
        site = Site.at(settings.shop_url)
    except BadInput:  # The check of the shop's address reports it.
        return []
    return DenialLog(site, Folder(settings.shop_folder, site.origin)).read()


def check_guard(settings: Settings, *, after_failure: bool) -> Finding:
    """List the denied requests. They are routine, and a warning only beside a failed check."""
    denials = denied_requests(settings)
    own = list(dict.fromkeys(denial.request for denial in denials if denial.on_shop_host))
    hosts = sorted({denial.request.split()[-1] for denial in denials if not denial.on_shop_host})
    found = [reason("doctor.denied", requests=", ".join(own))] if own else []
    if hosts:
        found.append(reason("doctor.denied_hosts", hosts=", ".join(hosts)))
    if not found:
        return passed("guard", reason("doctor.nothing_denied"))
    if own and after_failure:
        return warned("guard", *found, reason("doctor.denied_may_matter"))
    return passed("guard", *found, reason("doctor.denied_is_routine"))
