# Each alert is quiet at one time, and fires at a later one.
rule_files: [../../deploy/prometheus/alerts.yml]
evaluation_interval: 1m

tests:
  - interval: 1m
    input_series:
      - series: 'up{job="secateur-server"}'
        values: 1x10 0x20
    alert_rule_test:
      - {alertname: SecateurServerDown, eval_time: 14m}
      - alertname: SecateurServerDown
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: secateur-server}
            exp_annotations:
              summary: The server does not answer. Agents keep working, but get no change and no halt.

  - interval: 1m
    input_series:
      - series: 'secateur_server_database_failures_total{job="secateur-server"}'
        values: 3x20 4x10
    alert_rule_test:
      - {alertname: SecateurDatabaseFailing, eval_time: 15m}
      - alertname: SecateurDatabaseFailing
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: critical, job: secateur-server}
            exp_annotations:
              summary: The server cannot store figures. Check its log and its disk.

  - interval: 1m
    input_series:
      - series: 'secateur_fleet_halted{job="secateur-server"}'
        values: 1x70
    alert_rule_test:
      - {alertname: SecateurFleetHalted, eval_time: 50m}
      - alertname: SecateurFleetHalted
        eval_time: 65m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The fleet is still halted. `secateur halt --undo` ends the halt.

  - interval: 1m
    input_series:
      - series: 'secateur_fleet_drifted_hosts{job="secateur-server"}'
        values: 40x5 0x5 1x40
    alert_rule_test:
      - {alertname: SecateurHostsDrifted, eval_time: 35m}
      - alertname: SecateurHostsDrifted
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Connected hosts do not run the config that they were sent. See `secateur agents`.

  - interval: 1m
    input_series:
      - series: 'secateur_fleet_failing_hosts{job="secateur-server"}'
        values: 1x40
    alert_rule_test:
      - {alertname: SecateurHostsFailing, eval_time: 20m}
      - alertname: SecateurHostsFailing
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Hosts report an error. See `secateur agents`.

  - interval: 1m
    input_series:
      - series: 'secateur_fleet_requests_total{job="secateur-server"}'
        values: 0+100x200
      - series: 'secateur_fleet_unpriced_requests_total{job="secateur-server"}'
        values: 0+4x100 420+20x99
    alert_rule_test:
      - {alertname: SecateurRequestsUnpriced, eval_time: 100m}
      - alertname: SecateurRequestsUnpriced
        eval_time: 180m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Over 5% of requests have no price. See `secateur usage --group model`.

  - interval: 1m
    input_series:
      - series: 'secateur_fleet_avoided_dollars_total{job="secateur-server"}'
        values: 0+1x300
      - series: 'secateur_fleet_rewarm_dollars_total{job="secateur-server"}'
        values: 0+0.5x300
      - series: 'secateur_fleet_overhead_dollars_total{job="secateur-server"}'
        values: 0+0x100 1+1x199
      - series: 'secateur_fleet_keep_warm_dollars_total{job="secateur-server"}'
        values: 0+0x100 1.5+1.5x199
    alert_rule_test:
      - {alertname: SecateurCostsMoreThanItSaves, eval_time: 100m}
      - alertname: SecateurCostsMoreThanItSaves
        eval_time: 280m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The agent adds more than it avoids. See `secateur usage --group list,lever`.

  - interval: 1m
    input_series:
      - series: 'up{job="secateur-agent"}'
        values: 1x5 0 1x5 0x10
    alert_rule_test:
      - {alertname: SecateurAgentDown, eval_time: 7m}
      - alertname: SecateurAgentDown
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, job: secateur-agent}
            exp_annotations:
              summary: The agent does not answer, so its clients may not reach their provider.

  - interval: 1m
    input_series:
      - series: 'secateur_agent_binding_rejections_total{job="secateur-agent"}'
        values: 0x10 1x10
    alert_rule_test:
      - {alertname: SecateurConversationsRejected, eval_time: 10m}
      - alertname: SecateurConversationsRejected
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: critical, job: secateur-agent}
            exp_annotations:
              summary: A provider refused a running conversation. See `secateur events`.

  - interval: 1m
    input_series:
      - series: 'secateur_agent_fallbacks_total{job="secateur-agent"}'
        values: 0x10 1x10
    alert_rule_test:
      - {alertname: SecateurEditsRejected, eval_time: 10m}
      - alertname: SecateurEditsRejected
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, job: secateur-agent}
            exp_annotations:
              summary: A provider refused an edit, and the original was sent. See `secateur events`.

  - interval: 1m
    input_series:
      - series: 'secateur_agent_requests_total{job="secateur-agent"}'
        values: 0+100x80
      - series: 'secateur_agent_fail_open_total{job="secateur-agent",reason="malformed"}'
        values: 0+1x40 50+10x39
    alert_rule_test:
      - {alertname: SecateurFailingOpen, eval_time: 40m}
      - alertname: SecateurFailingOpen
        eval_time: 75m
        exp_alerts:
          - exp_labels: {severity: warning, job: secateur-agent}
            exp_annotations:
              summary: Over 5% of requests cannot be edited. `secateur events` gives the reason.

  - interval: 1m
    input_series:
      - series: 'secateur_agent_failed_commits_total{job="secateur-agent"}'
        values: 0x20
      - series: 'secateur_agent_unbooked_requests_total{job="secateur-agent"}'
        values: 0x10 7x9
    alert_rule_test:
      - {alertname: SecateurFiguresAtRisk, eval_time: 10m}
      - alertname: SecateurFiguresAtRisk
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, job: secateur-agent}
            exp_annotations:
              summary: The agent cannot store its figures. Check its log and its disk.

  - interval: 1m
    input_series:
      - series: 'secateur_fleet_month_spend_dollars{instance="a",group="label:team",value="web"}'
        values: 0+10x20
      - series: 'secateur_fleet_month_spend_dollars{instance="b",group="label:team",value="web"}'
        values: 0+10x20
      - series: 'secateur_fleet_month_spend_dollars{instance="a",group="label:team",value="ml"}'
        values: 0+99x20
      - series: 'monthly_budget_dollars{group="label:team",value="web"}'
        values: 100x20
    alert_rule_test:
      - {alertname: SecateurBudgetNearlySpent, eval_time: 9m}
      - alertname: SecateurBudgetNearlySpent
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, group: "label:team", value: web}
            exp_annotations:
              summary: web has spent over 90% of this month's budget.
