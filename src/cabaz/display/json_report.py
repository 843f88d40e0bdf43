"""A report as JSON, for programs. Add to these names; never rename one."""

from dataclasses import replace
from typing import Any

from cabaz.basket.control import question_in_words
from cabaz.basket.needs import Need
from cabaz.basket.report import Report
from cabaz.basket.view import view_of
from cabaz.grocery.review.pack import Choice, Line, Option, Pack
from cabaz.messages import Voice

Fields = dict[str, Any]


def report_as_json(report: Report, voice: Voice) -> Fields:
    pack = report.pack or Pack(lines=(), checked_at=report.run.updated_at)
    view = view_of(replace(report, pack=pack))
    warnings = [voice.say(warning) for warning in pack.warnings]
    if error := report.run.error:
        warnings.append(voice.failure(error.error_code, error.message))
    warnings += [question_in_words(voice, question) for question in report.run.questions]
    left_out = [line for line in pack.lines if not line.quantity and line.source != "extra"]
    return {
        "run_id": report.run_id,
        "status": report.status,
        "version": report.version,
        "lines": [
            {"pid": product.pid, "name": product.name, "quantity": quantity}
            for product, quantity in report.cart or ()
        ],
        "cart_read": report.cart is not None,
        "cart_url": report.cart_url,
        "total": view.totals.cart if report.pack else None,
        "total_with_delivery": view.totals.total if report.pack else None,
        "total_changes": [voice.say(change) for change in view.hand_off.total_changes],
        "draft": [_line(line, voice) for line in pack.wanted],
        "left_out": [_line(line, voice) for line in left_out],
        "list": [
            {
                "text": result.entry.text,
                "outcome": result.outcome,
                "pid": result.line.pid if result.line else None,
                "reason": voice.say(result.reason),
                "in_cart": result.in_cart,
            }
            for result in view.listed
        ],
        "substitutions": [
            {"pid": choice.subject, **_choice(choice, voice)} for choice in view.shortages
        ],
        "needs": [_need(need, voice) for need in view.needs],
        "decisions": [_choice(choice, voice) for choice in view.decisions],
        "savings": [_choice(choice, voice) for choice in view.savings],
        "slots": [
            {
                "start": ranked.slot.start,
                "end": ranked.slot.end,
                "price": ranked.slot.price,
                "fits": ranked.fits,
                "reason": voice.say(ranked.reason),
            }
            for ranked in (pack.slots.best if pack.slots else ())
        ],
        "warnings": warnings
        + ([voice.say(pack.slots.note)] if pack.slots and pack.slots.note else []),
        "notes": [voice.say(note) for note in pack.notes],
        "questions": [
            {"id": question.id, "code": question.code, "text": question_in_words(voice, question)}
            for question in report.run.questions
        ],
        "error_code": error.error_code if error else None,
    }


def _line(line: Line, voice: Voice) -> Fields:
    return {
        "pid": line.pid,
        "name": line.product.name,
        "quantity": line.quantity,
        "unit": "kg" if line.product.weighed else "un",
        "price": line.product.price,
        "estimate": line.is_estimate,
        "source": line.source,
        "reason": voice.say(line.reason),
    }


def _need(need: Need, voice: Voice) -> Fields:
    return {
        "kind": need.kind,
        "pid": need.row.line.pid if need.row else None,
        "text": need.entry.text if need.entry else None,
        "key": need.choice.key if need.choice else None,
        "reason": voice.say(need.why),
    }


def _choice(choice: Choice, voice: Voice) -> Fields:
    return {
        "key": choice.key,
        "name": choice.about.product.name if choice.about else choice.subject,
        "reason": voice.say(choice.question),
        "pick": choice.pick,
        "options": [_option(option, voice) for option in choice.options],
    }


def _option(option: Option, voice: Voice) -> Fields:
    return {
        "pid": option.product.pid,
        "name": option.product.name,
        "quantity": option.quantity,
        "price": option.product.price,
        "reason": voice.say(option.reason) if option.reason else None,
    }
