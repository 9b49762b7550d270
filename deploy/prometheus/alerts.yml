# List this file under rule_files in prometheus.yml. The scrape job is taken to be named nearkin.
groups:
  - name: nearkin
    rules:
      - alert: NearkinFeatureDrift
        expr: max by (model, feature) (nearkin_feature_drifted) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.feature }} of {{ $labels.model }} is no longer like the training data."
          description: GET /drift says how. Check its assay, its unit and where the cases come from.

      - alert: NearkinPredictionDrift
        expr: max by (model) (nearkin_prediction_drifted) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The predictions of {{ $labels.model }} are no longer like those in training."
          description: Score the model on recent labelled cases with `nearkin evaluate`.

      - alert: NearkinRecordsRefused
        expr: |
          sum by (model) (increase(nearkin_refusals_total[1h])) > 10
          unless
          sum by (model) (increase(nearkin_refusals_total[1h]))
            <= 0.05 * sum by (model) (increase(nearkin_predictions_total[1h]))
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.model }} is refusing many records."
          description: The labels of nearkin_refusals_total name the feature and the cause.

      - alert: NearkinRequestsFailing
        expr: sum by (instance) (increase(nearkin_requests_total{status=~"5.."}[10m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} fails requests."
          description: It is overloaded, cannot write its audit log, or has a fault. Its log says which.

      - alert: NearkinDown
        expr: up{job="nearkin"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped."
