"""What the next order will hold, from the orders before it. docs/forecast.md gives the method."""

from cabaz.grocery.forecast.ledger import is_purchase
from cabaz.grocery.forecast.predictions import Forecast, Prediction, predict
from cabaz.grocery.forecast.pruning import Draft, prune
from cabaz.grocery.forecast.summaries import Habits, Score, habits, score

__all__ = [
    "Draft",
    "Forecast",
    "Habits",
    "Prediction",
    "Score",
    "habits",
    "is_purchase",
    "predict",
    "prune",
    "score",
]
