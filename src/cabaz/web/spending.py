"""The Spending page."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from cabaz.app.spending import aisle_name, month_name, spending
from cabaz.web.site import page, site_of


async def spending_page(request: Request) -> Response:
    found = spending(site_of(request).home, request.query_params.get("month"))
    return page(request, "spending.html", found=found, aisle_name=aisle_name, month_name=month_name)


routes = [Route("/spending", spending_page)]
