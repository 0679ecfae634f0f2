"""An export that can be published: a run's tables and traffic without what identifies or opens its accounts."""
