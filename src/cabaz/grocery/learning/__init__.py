"""What a draft and the order that followed it teach. docs/forecast.md gives the rules."""
