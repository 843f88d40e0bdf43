"""The two human checks that the real shop's platform can show."""

from hashlib import sha256

from cabaz.demo.server._http import Request, Response, data
from cabaz.demo.server._markup import render
from cabaz.demo.server._variant import Variant

CDN_ANSWER = "/cdn-cgi/challenge-platform/h/b/flow"


class HumanCheck:
    def __init__(self, variant: Variant) -> None:
        self._variant = variant
        self._answered: set[str] = set()
        """The sessions that have answered the dialog."""

    def intercept(self, request: Request, action: str) -> Response | None:
        """Answer a request that belongs to a check, or that the CDN holds back."""
        clearance = sha256(request.user_agent.encode()).hexdigest()
        if request.method == "POST" and action == "Recaptcha-Validate":
            self._answered.add(request.cookies.get("dwsid", ""))
            return data({"success": True})
        if request.method == "POST" and request.path == CDN_ANSWER:
            return Response(headers={"Set-Cookie": f"cf_clearance={clearance}; Path=/"})
        if self._applies("cdn", action) and request.cookies.get("cf_clearance") != clearance:
            response = render("human_check", answer_url=CDN_ANSWER)
            response.status = 403
            return response
        return None

    def shows_dialog(self, session: str, action: str) -> bool:
        return self._applies("recaptcha", action) and session not in self._answered

    def _applies(self, kind: str, action: str) -> bool:
        variant = self._variant
        return variant.human_check == kind and variant.checked_action in (None, action)
