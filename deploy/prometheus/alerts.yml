# Every server of one fleet reports the same secateur_fleet_ figures, so they take max and not sum.
groups:
  - name: secateur-server
    rules:
      - alert: SecateurServerDown
        expr: up{job="secateur-server"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The server does not answer. Agents keep working, but get no change and no halt.
      - alert: SecateurDatabaseFailing
        expr: increase(secateur_server_database_failures_total[10m]) > 0
        labels: {severity: critical}
        annotations:
          summary: The server cannot store figures. Check its log and its disk.
      - alert: SecateurFleetHalted
        expr: max(secateur_fleet_halted) == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: The fleet is still halted. `secateur halt --undo` ends the halt.
      - alert: SecateurHostsDrifted
        expr: max(secateur_fleet_drifted_hosts) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Connected hosts do not run the config that they were sent. See `secateur agents`.
      - alert: SecateurHostsFailing
        expr: max(secateur_fleet_failing_hosts) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Hosts report an error. See `secateur agents`.
      - alert: SecateurRequestsUnpriced
        expr: >
          max(increase(secateur_fleet_unpriced_requests_total[1h]))
          > 0.05 * max(increase(secateur_fleet_requests_total[1h]))
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Over 5% of requests have no price. See `secateur usage --group model`.
      - alert: SecateurCostsMoreThanItSaves
        expr: >
          max(increase(secateur_fleet_rewarm_dollars_total[6h]))
          + max(increase(secateur_fleet_overhead_dollars_total[6h]))
          + max(increase(secateur_fleet_keep_warm_dollars_total[6h]))
          - max(increase(secateur_fleet_avoided_dollars_total[6h])) > 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: The agent adds more than it avoids. See `secateur usage --group list,lever`.
      # Record monthly_budget_dollars in a rule file of your own: see docs/monitoring.md.
      - alert: SecateurBudgetNearlySpent
        expr: >
          max by (group, value) (secateur_fleet_month_spend_dollars)
          > on (group, value) 0.9 * max by (group, value) (monthly_budget_dollars)
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.value }} has spent over 90% of this month's budget."

  - name: secateur-agent
    rules:
      - alert: SecateurAgentDown
        expr: up{job="secateur-agent"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The agent does not answer, so its clients may not reach their provider.
      - alert: SecateurConversationsRejected
        expr: increase(secateur_agent_binding_rejections_total[15m]) > 0
        labels: {severity: critical}
        annotations:
          summary: A provider refused a running conversation. See `secateur events`.
      - alert: SecateurEditsRejected
        expr: increase(secateur_agent_fallbacks_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: A provider refused an edit, and the original was sent. See `secateur events`.
      - alert: SecateurFailingOpen
        expr: >
          sum without (reason) (increase(secateur_agent_fail_open_total[15m]))
          > 0.05 * increase(secateur_agent_requests_total[15m])
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Over 5% of requests cannot be edited. `secateur events` gives the reason.
      - alert: SecateurFiguresAtRisk
        expr: >
          increase(secateur_agent_failed_commits_total[15m]) > 0
          or increase(secateur_agent_unbooked_requests_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: The agent cannot store its figures. Check its log and its disk.
