"""One module a verb: `text(result)` yields lines; an optional `document(result)` shapes the JSON."""
