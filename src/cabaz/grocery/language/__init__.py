"""Reads what people write: lists, sentences and rules, with the same words and amounts in each."""
