#!/usr/bin/env bash
# Runs an installed lrid as a user would, away from the checkout.
set -eu
cd "$(mktemp -d)"
lrid demo
printf 'x,class\n1,a\n2,a\n3,a\n4,b\n' > data.csv
lrid score data.csv --metrics ir | grep '^data.csv,class,3.0,'
lrid audit data.csv --report report.html
grep -q 'Class imbalance in' report.html
