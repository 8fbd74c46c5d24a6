# promtool test rules alerts.test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a healthy service raises nothing
    interval: 1m
    input_series:
      - { series: 'up{job="diamond-pricer"}', values: 1x120 }
      - { series: 'diamond_pricer_requests_total', values: 0+1000x120 }
      - { series: 'diamond_pricer_errors_total{code="internal_error"}', values: 0+5x120 }
      - { series: 'diamond_pricer_errors_total{code="busy"}', values: 0+5x120 }
      - { series: 'diamond_pricer_errors_total{code="invalid_stone"}', values: 0+100x120 }
      - { series: 'diamond_pricer_request_duration_seconds_bucket{route="/price",le="0.01"}', values: 0+995x120 }
      - { series: 'diamond_pricer_request_duration_seconds_bucket{route="/price",le="+Inf"}', values: 0+1000x120 }
      - { series: 'diamond_pricer_model_load_failing{name="price"}', values: 0x120 }
      - { series: 'diamond_pricer_model_price_age_seconds{name="price"}', values: 2600000x120 }
      - { series: 'diamond_pricer_model_price_age_seconds{name="bundled-price"}', values: 600000000x120 }
      - { series: 'diamond_pricer_input_drift{model="price",input="carat"}', values: 0.1x120 }
      - { series: 'diamond_pricer_asking_ratio_bucket{model="price",le="0.93"}', values: 0+2x120 }
      - { series: 'diamond_pricer_asking_ratio_bucket{model="price",le="1.07"}', values: 0+8x120 }
      - { series: 'diamond_pricer_asking_ratio_bucket{model="price",le="+Inf"}', values: 0+10x120 }
      - { series: 'diamond_pricer_asking_ratio_count{model="price"}', values: 0+10x120 }
      - { series: 'diamond_pricer_stones_total{outcome="ok"}', values: 0+900x120 }
      - { series: 'diamond_pricer_stones_total{outcome="invalid"}', values: 0+100x120 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 2h, exp_samples: [] }

  - name: each fault raises its alert
    interval: 1m
    input_series:
      - { series: 'up{job="diamond-pricer"}', values: 0x120 }
      - { series: 'diamond_pricer_requests_total', values: 0+1000x120 }
      - { series: 'diamond_pricer_errors_total{code="internal_error"}', values: 0+20x120 }
      - { series: 'diamond_pricer_errors_total{code="busy"}', values: 0+20x120 }
      - { series: 'diamond_pricer_request_duration_seconds_bucket{route="/price",le="0.01"}', values: 0+900x120 }
      - { series: 'diamond_pricer_request_duration_seconds_bucket{route="/price",le="0.25"}', values: 0+1000x120 }
      - { series: 'diamond_pricer_request_duration_seconds_bucket{route="/price",le="+Inf"}', values: 0+1000x120 }
      - { series: 'diamond_pricer_model_load_failing{name="price"}', values: 2x120 }
      - { series: 'diamond_pricer_model_price_age_seconds{name="price"}', values: 20000000x120 }
      - { series: 'diamond_pricer_input_drift{model="price",input="carat"}', values: 0.4x120 }
      - { series: 'diamond_pricer_asking_ratio_bucket{model="price",le="0.67"}', values: 0+1x120 }
      - { series: 'diamond_pricer_asking_ratio_bucket{model="price",le="0.87"}', values: 0+8x120 }
      - { series: 'diamond_pricer_asking_ratio_bucket{model="price",le="+Inf"}', values: 0+10x120 }
      - { series: 'diamond_pricer_asking_ratio_count{model="price"}', values: 0+10x120 }
      - { series: 'diamond_pricer_stones_total{outcome="ok"}', values: 0+600x120 }
      - { series: 'diamond_pricer_stones_total{outcome="unsupported"}', values: 0+400x120 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 2h
        exp_samples:
          - { labels: '{alertname="PricerDown"}', value: 1 }
          - { labels: '{alertname="PricerFailing"}', value: 1 }
          - { labels: '{alertname="PricerOverloaded"}', value: 1 }
          - { labels: '{alertname="PricerSlow"}', value: 1 }
          - { labels: '{alertname="PricerModelLoadFailing"}', value: 1 }
          - { labels: '{alertname="PricerPricesOld"}', value: 1 }
          - { labels: '{alertname="PricerInputDrift"}', value: 1 }
          - { labels: '{alertname="PricerMarketMoved"}', value: 1 }
          - { labels: '{alertname="PricerRefusingStones"}', value: 1 }

  - name: a service with no target is down
    interval: 1m
    input_series:
      - { series: 'up{job="another"}', values: 1x10 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - { labels: '{alertname="PricerDown"}', value: 1 }
