"""Small pages with the shop's structure and invented products."""

import json
from html import escape


def framed(action, body, signed_in="true"):
    return (
        f'<html><body><div class="page" data-action="{action}" data-authenticated="{signed_in}"'
        f' data-querystring="orderID=abc-1">{body}</div></body></html>'
    )


def facts(**fields):
    return escape(json.dumps(fields))


def cart_line(pid, name, price, quantity, total, *, box=None, step=None, pieces=False, note=""):
    control = (
        f'<div class="auc-qty-selector" data-unit-measure="{"KG" if step else "UN"}"'
        f' data-step-quantity="{step or 1}" data-is-unit-switched="{str(pieces).lower()}">'
        f'<input type="number" data-uuid="u{pid}" value="{box or quantity}"></div>'
    )
    return (
        f'<div class="auc-js-cart-item" data-pid="{pid}"'
        f' data-gtm="{facts(name=name, price=price)}" data-gtm-new="{facts(quantity=quantity)}">'
        f'<a href="/pt/frescos/fruta/x/{pid}.html"><img src="/{pid}.jpg" alt="{escape(name)}"></a>'
        f'<button class="remove-product" data-action="/Cart-RemoveProductLineItem"'
        f' data-uuid="u{pid}"></button><b class="auc-js-cart-item-price">{total} €</b>{control}'
        f'<textarea name="preparationNotes">{note}</textarea></div>'
    )


TEA = cart_line("1", "CHÁ DE TÍLIA 20UN", "1.50", "2", "3,00")
QUINCES = cart_line(
    "2", "MARMELO KG", "2.00", "1.2", "2,40", box="4.0", step="0.3", pieces=True, note="bem maduros"
)


def cart(lines=TEA + QUINCES, count=2, total="5,47", more=""):
    return framed(
        "Cart-Show",
        f'<p class="number-of-items">{count} produtos</p>{lines}{more}'
        f'<p class="auc-js-cart-bags-total">0,07 €</p><p class="basket-total">{total} €</p>',
    )


def order_line(name, quantity, price):
    return (
        f'<div class="auc-orders__product-card"><a href="/pt/frescos/fruta/x/7.html">'
        f'<img alt="{name}"></a><p class="auc-orders__product-quantity">{quantity}</p>'
        f'<p class="auc-orders__product-price">{price} €</p></div>'
    )


def order(count, *deliveries):
    cards = "".join(
        f'<div class="auc-orders__sub-order-card"><i class="auc-order-status">{status}</i>{lines}'
        "</div>"
        for status, lines in deliveries
    )
    heading = f'<p class="auc-orders__order-products">{count} Produtos</p>'
    return framed("Order-Details", f'<i data-date="2026-03-01T10:00:00+00:00"></i>{heading}{cards}')


def slot(time="10:30 - 12:30", is_open="true", late="false"):
    return (
        f'<ul class="auc-js-book-slot" data-slot-id="s1" data-date="2026-07-01" data-time="{time}">'
        f'<li data-price="4,50 €" data-has-slots-to-book="{is_open}"'
        f' data-is-after-cutoff="{late}"></li></ul>'
    )
