"""One module a verb: `text(result)` yields lines; `document(result)`, if any, shapes the JSON."""
