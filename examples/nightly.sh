#!/bin/sh
# One night's run. Start it in a folder that holds feeds/ and feeds.toml. The first step that fails ends it.
set -eu

diamond-pricer merge feeds/* --settings feeds.toml -o market.parquet
diamond-pricer train market.parquet --promote --audit deals.xlsx
diamond-pricer score market.parquet --min-priced 0.9 -o priced.csv
