"""Why a puppet takes no part, beside the outcomes and a site's own reasons."""

DROPPED = "block_dropped"
WITH_PERSON = "with_person"
UNREACHABLE = "unreachable"
WATCH_FAILED = "watch_failed"
PROFILE_LOST = "profile_lost"
LEDGER_LOST = "ledger_lost"
