"""Getting items labelled: the page, the queue's order, suggestions, import and export."""
