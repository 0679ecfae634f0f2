# Alerts on whether a run's data is still good. Each has a case in tests/fleet/monitoring/test_alerts.py.
groups:
  - name: fleet
    rules:
      # It remembers a finished run whose supervisor has gone.
      - record: fleet:finished
        expr: max(last_over_time(fleet_state{state="finished"}[5m])) == 1 or (fleet:finished unless on () fleet_state)

      - alert: PuppetBlocked
        expr: fleet_puppet_absent{reason="blocked"} == 1 unless on () fleet:finished
        annotations:
          summary: "{{ $labels.puppet }} met a wall, and collects nothing."
          action: >-
            Look at it with `fleet login {{ $labels.puppet }}`, and decide whether the study may go on.
            If the fleet has paused, `fleet resume` lifts that.

      - alert: PuppetSignedOut
        expr: fleet_puppet_absent{reason="signed_out"} == 1 unless on () fleet:finished
        annotations:
          summary: "{{ $labels.puppet }} is signed out, and collects nothing."
          action: Sign it in with `fleet login {{ $labels.puppet }}`.

      - alert: PuppetDown
        expr: fleet_puppet_absent{reason=~"unreachable|setup_failed"} == 1 unless on () fleet:finished
        for: 2m
        annotations:
          summary: "{{ $labels.puppet }} is out: {{ $labels.reason }}."
          action: >-
            `fleet status` gives the cause. Finish a set-up with `fleet login {{ $labels.puppet }}`;
            for an unreachable puppet, check Docker and the machine's memory.

      - alert: PuppetHistoryLost
        expr: fleet_puppet_absent{reason=~"profile_lost|ledger_lost"} == 1 unless on () fleet:finished
        annotations:
          summary: "{{ $labels.puppet }} is stopped, as it is no longer the same puppet: {{ $labels.reason }}."
          action: Put its volume back, or bring the study back from a backup with `fleet restore`.

      - alert: TreatmentFailing
        expr: >-
          fleet_puppet_absent{reason=~"history_off|account_on_hold|watch_failed"} == 1 unless on () fleet:finished
        annotations:
          summary: "{{ $labels.puppet }} is stopped, as its treatment does not take: {{ $labels.reason }}."
          action: Look at it, and mend what you can, with `fleet login {{ $labels.puppet }}`.

      - alert: HandOverLeftOpen
        expr: fleet_puppet_absent{reason="with_person"} == 1 unless on () fleet:finished
        for: 30m
        annotations:
          summary: "{{ $labels.puppet }} has been with a person for half an hour, and collects nothing."
          action: "`fleet resume {{ $labels.puppet }}` takes it back."

      - alert: BlockDropped
        expr: time() - fleet_event_last_timestamp_seconds{kind="block_dropped"} < 3600 unless on () fleet:finished
        annotations:
          summary: A puppet was lost, and the experiment's policy dropped its whole block.
          action: "`fleet status` gives the cause. If that is a wall, `fleet pause` keeps the other blocks from it."

      - alert: UnknownLayout
        expr: >-
          time() - fleet_outcome_last_timestamp_seconds{outcome="unknown_layout"} < 3600 unless on () fleet:finished
        annotations:
          summary: The site served a page that the parser does not know.
          action: >-
            Look at it on the page that `fleet status` names. It is stored, so a mended parser and `fleet reparse`
            recover it. No item can be chosen from such a page: if later steps choose one, `fleet pause` first.

      - alert: FewerItemsThanUsual
        expr: fleet_page_items_ratio < 0.75 unless on () fleet:finished
        annotations:
          summary: >-
            The {{ $labels.kind }} pages of {{ $labels.puppet }} have {{ $value | humanizePercentage }}
            of their usual items.
          action: >-
            Compare screenshot and items on the page that `fleet status` names. If the parser misses cards,
            mend it and run `fleet reparse`.

      - record: arm:fleet_pages_lost:ratio
        expr: >-
          sum by (arm) (fleet_pages_total{outcome!~"ok|empty|skipped"})
          / (sum by (arm) (fleet_pages_total{outcome!="skipped"}) > 0)

      - alert: ArmsLosingUnevenly
        expr: >-
          arm:fleet_pages_lost:ratio - scalar(min(arm:fleet_pages_lost:ratio)) > 0.05
          and sum by (arm) (fleet_pages_total{outcome!~"ok|empty|skipped"}) >= 3
          unless on () fleet:finished
        annotations:
          summary: >-
            The arm {{ $labels.arm }} has lost {{ $value | humanizePercentage }} more of its pages than the best arm,
            which can bias a comparison.
          action: "`fleet status` lists each arm's losses. Mend their cause, and report the imbalance."

      - alert: TasksFailing
        expr: >-
          sum(increase(fleet_tasks_total{outcome!~"ok|empty|skipped|unavailable"}[1h]))
          / sum(increase(fleet_tasks_total{outcome!="skipped"}[1h])) > 0.25
          unless on () fleet:finished
        for: 5m
        annotations:
          summary: "{{ $value | humanizePercentage }} of the last hour's tasks were lost."
          action: "`fleet status` gives the reasons. `fleet pause` stops the loss while you look."

      - alert: SlotMissed
        expr: >-
          time() - fleet_event_last_timestamp_seconds{kind=~"missed_slot|late_slot"} < 3600 unless on () fleet:finished
        annotations:
          summary: "The run is behind its timetable: {{ $labels.kind }}."
          action: >-
            `fleet status` names the step. Keep the machine awake and otherwise idle; if the day is too full,
            shorten it with `fleet up --amend`.

      - alert: DiskLow
        expr: fleet_disk_free_bytes - fleet_disk_reserve_bytes < 5e8 unless on () fleet:finished
        annotations:
          summary: The disk is within 500 MB of the point at which the run holds, or past it.
          action: Free some space now. The run goes on by itself, and `fleet status` shows the days left.

      - alert: DiskTooSmall
        expr: fleet_disk_needed_bytes - (fleet_disk_free_bytes - fleet_disk_reserve_bytes) > 0 unless on () fleet:finished
        for: 30m
        annotations:
          summary: At the rate so far, the disk lacks {{ $value | humanize }}B for the rest of the run.
          action: Free that much. `fleet status` shows the days left.

      # Between two waits the run tries a step, so the hold comes and goes.
      - alert: SiteDown
        expr: avg_over_time(fleet_held{kind="site"}[6m]) > 0.5 unless on () fleet:finished
        annotations:
          summary: The site or the network is down. The run waits, loses nothing, and goes on by itself.
          action: "`fleet status` gives the cause. If the site is in fact up, `fleet resume` ends the wait."

      - alert: AmendmentNeeded
        expr: fleet_held{kind=~"budget|end date|firefox|used accounts"} == 1 unless on () fleet:finished
        annotations:
          summary: "The run is held until you decide: {{ $labels.kind }}."
          action: "`fleet status` says what to change. `fleet up --amend REASON` then goes on."

      - alert: DayPostponed
        expr: time() - fleet_event_last_timestamp_seconds{kind="postponed"} < 3600 unless on () fleet:finished
        annotations:
          summary: After a long hold, the rest of the study has moved to later dates.
          action: "`fleet status` gives the new date. Check that limits.end and the machine allow for it."

      - alert: RunHeld
        expr: sum(fleet_state{state=~"held|paused|starting"}) == 1
        for: 15m
        annotations:
          summary: The run has been held, paused or starting for 15 minutes.
          action: "`fleet status` says what it waits for. `fleet resume` lifts a pause."

      # It fails, tries again and fails, so the state comes and goes.
      - alert: RunFailing
        expr: sum_over_time(fleet_state{state="failing"}[10m]) >= 6 unless on () fleet:finished
        annotations:
          summary: The supervisor keeps meeting an error.
          action: "`fleet status` shows it. Mend its cause (often Docker, the disk or DNS); the run goes on by itself."

      - alert: StepOverdue
        expr: time() - fleet_step_deadline_timestamp_seconds > 600
        annotations:
          summary: A step is ten minutes past the time by which it should have begun or ended.
          action: Look at `fleet status`. `fleet down` and then `fleet up` go on from the same step.

      - alert: SupervisorSilent
        expr: (up{job="supervisor"} == 0 or time() - fleet_heartbeat_timestamp_seconds > 120) unless on () fleet:finished
        for: 3m
        annotations:
          summary: The supervisor does not answer, or its scheduler has stopped. No step is being taken.
          action: "`fleet down` and then `fleet up` resume the run; nothing is repeated."
