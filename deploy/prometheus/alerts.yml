groups:
  - name: diamond-pricer
    rules:
      - alert: PricerDown
        # With no pod to discover, there is no series at all.
        expr: up{job="diamond-pricer"} == 0 or absent(up{job="diamond-pricer"})
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: '{{ or $labels.instance "The service" }} is not answering scrapes.'

      - alert: PricerFailing
        expr: |
          sum(rate(diamond_pricer_errors_total{code=~"internal_error|damaged_model"}[5m]))
            / sum(rate(diamond_pricer_requests_total[5m])) > 0.01
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "Over 1% of requests fail inside the service."

      - alert: PricerOverloaded
        expr: |
          sum(rate(diamond_pricer_errors_total{code="busy"}[5m]))
            / sum(rate(diamond_pricer_requests_total[5m])) > 0.01
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Over 1% of requests are turned away as busy."

      - alert: PricerSlow
        expr: |
          histogram_quantile(0.99,
            sum by (le) (rate(diamond_pricer_request_duration_seconds_bucket{route="/price"}[5m]))) > 0.05
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "The slowest 1% of quotes take over 50 ms."

      - alert: PricerModelLoadFailing
        expr: max by (name) (diamond_pricer_model_load_failing) > 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "The live version of {{ $labels.name }} is missing or damaged. Workers serve the one that they had loaded."

      - alert: PricerPricesOld
        expr: max(diamond_pricer_model_price_age_seconds{name="price"}) > 180 * 86400
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: "The live model's prices are over six months old."

      - alert: PricerInputDrift
        expr: max by (model, input) (diamond_pricer_input_drift) > 0.25
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "The {{ $labels.input }} of recent stones is unlike what {{ $labels.model }} learnt from."

      - alert: PricerMarketMoved
        expr: |
          abs(ln(histogram_quantile(0.5,
            sum by (model, le) (increase(diamond_pricer_asking_ratio_bucket[6h]))))) > 0.1
          and sum by (model) (increase(diamond_pricer_asking_ratio_count[6h])) > 200
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: "Asking prices are over 10% away from those of {{ $labels.model }}."

      - alert: PricerRefusingStones
        expr: |
          sum(rate(diamond_pricer_stones_total{outcome!="ok"}[30m]))
            / sum(rate(diamond_pricer_stones_total[30m])) > 0.25
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "Over a quarter of stones get no answer."
