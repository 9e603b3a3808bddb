#!/bin/sh
# Sends one day's file with curl. It prints nothing unless it fails or an alert opens, so cron
# sends mail only then. The day is the batch's key, which makes retries and re-runs harmless.
#
#   BNDRIFT_URL=http://127.0.0.1:8000
#   15 2 * * *  day=$(date -d yesterday +\%F); cron.sh house /data/$day.csv $day
set -eu
monitor=$1 file=$2 day=$3

answer=$(mktemp)
trap 'rm "$answer"' EXIT

# The token goes through standard input, since other users can see a command's arguments.
printf '%s\n' "${BNDRIFT_TOKEN:+Authorization: Bearer $BNDRIFT_TOKEN}" |
  curl --silent --show-error --fail-with-body --max-time 600 --retry 5 --retry-connrefused \
    --header @- --data-binary "@$file" --output "$answer" \
    "${BNDRIFT_URL:-http://127.0.0.1:8000}/v1/monitors/$monitor/batches?time=$day" ||
  { cat "$answer" >&2; exit 1; }

if grep -q '"opened":\[[0-9]' "$answer"; then
  echo "$file opened an alert on $monitor:"
  cat "$answer"
  exit 3
fi
