"""Labels: where a run keeps them, and which of them count."""
