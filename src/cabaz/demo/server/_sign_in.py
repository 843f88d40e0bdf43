"""The sign-in host, and the sessions that it leads to."""

from secrets import token_hex

from cabaz.demo.server._http import Request, Response, redirect
from cabaz.demo.server._markup import CONTROLLERS, render
from cabaz.demo.server._variant import Variant

EMAIL = "casa@example.com"
PASSWORD = "loja-de-treino"


class SignIn:
    def __init__(self, shop_url: str, own_url: str, variant: Variant) -> None:
        self.form_url = f"{own_url}/authorization"
        self.tokens: dict[str, str] = {}
        """The CSRF token of each signed-in session."""
        self._controllers, self._variant = shop_url + CONTROLLERS, variant
        self._codes: set[str] = set()

    def answer(self, request: Request) -> Response:
        if request.path != "/authorization":
            return Response(status=404)
        typed = [request.fields.get(name) for name in ("uname1", "passwordLogin", "potfield")]
        if request.method == "POST" and typed == [EMAIL, PASSWORD, None]:
            self._codes.add(code := token_hex(16))
            return redirect(f"{self._controllers}{self._variant.sign_in_callback}?code={code}")
        return render("sign_in", failed=request.method == "POST", email=EMAIL, password=PASSWORD)

    def redeem(self, code: str) -> str | None:
        """Exchange a sign-in code for a new session. Each code works once."""
        if code not in self._codes:
            return None
        self._codes.remove(code)
        session = token_hex(16)
        self.tokens[session] = token_hex(16)
        return session
