#!/usr/bin/env bash
# Usage: gpsr-gpu-check/check [--smoke] [STAGE]... [REPORT]
# Checks and measures gpsr on this machine's GPU. With no STAGE it runs all those of `all_stages`, in that order.
#
# Each stage ends within 8 minutes, and at once adds its part to REPORT, which is Markdown and by default
# gpsr-gpu-report.txt in the current folder. --smoke takes tiny sizes, which only show that the stages run.
# The exit status is 0 only if no stage failed.
# shellcheck disable=SC2317,SC2329  # The stages are called by their names.
set -uo pipefail

all_stages=(devices tests example stages solver laws table ncu memcheck racecheck initcheck synccheck resume benchmarks)
stages=()
report="gpsr-gpu-report.txt"
smoke=()
small=()

usage() {
  echo "usage: check [--smoke] [STAGE]... [REPORT]"
  echo "A STAGE is one of: ${all_stages[*]}"
  echo "REPORT has a dot or a slash in its name, and is by default $report"
}

for argument in "$@"; do
  if [[ $argument == --help || $argument == -h ]]; then
    usage && exit
  elif [[ $argument == --smoke ]]; then
    smoke=(--smoke)
    small=(--set population.size=128)
  elif [[ $argument != *' '* && " ${all_stages[*]} " == *" $argument "* ]]; then
    stages+=("$argument")
  elif [[ $argument != -* && $argument == *[./]* ]]; then  # Or a mistyped stage would start all of them.
    report=$argument
  else
    { echo "check: \"$argument\" is no stage or option" && usage; } >&2
    exit 2
  fi
done
((${#stages[@]})) || stages=("${all_stages[@]}")

pack=$(dirname "$(readlink -f "$0")")
: >>"$report" || exit 2
work=$(mktemp -d) || exit 2
trap 'rm -rf "$work"' EXIT
PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin
export LC_ALL=C  # ncu and awk write numbers as the locale says.

# The packed libraries are for our programs alone: this node's own tools might not run with them. They are put on the
# path only as a program starts, since ncu and compute-sanitizer may add folders of their own.
# shellcheck disable=SC2016  # The inner shell expands these.
{
  start=(sh -c 'LD_LIBRARY_PATH=$0/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} exec "$@"' "$pack")
  if "${start[@]}" ldd "$pack"/bin/* 2>&1 | grep 'not found' >/dev/null; then
    start=(sh -c 'exec "$0/glibc/loader" --library-path "$0/glibc:$0/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}" "$@"'
      "$pack")
  fi
}
gpsr=("${start[@]}" "$pack/bin/gpsr")
bench=("${start[@]}" "$pack/bin/gpsr-bench")
tests=("${start[@]}" "$pack/bin/test-device")
on_gpu=(--set device=cuda --set seed=1 "${small[@]}")

# A stage works in the empty folder $here. Its part of the report is the Markdown in $here/tables, and then $here/log.
here=$work/stage
running=

# launch SECONDS COMMAND... starts the command, whose standard output goes to the file $into, or else to the log.
launch() {
  deadline=$((SECONDS + $1))
  timeout --kill-after=2 "$@" >>"${into:-$here/log}" 2>>"$here/log" </dev/null &
  running=$!
}

# Sets `status` and `out_of_time`. Unlike a command in the foreground, `wait` lets a signal's trap run at once.
await() {
  wait "$running"
  status=$?
  running=
  out_of_time=$((status == 124 || (status != 0 && SECONDS >= deadline)))
  return $status
}

run() { launch "$@" && await; }

printed() { grep -Eq "$1" "$here/log"; }

# A stage prints its verdict. These are for its last command.
verdict() {
  if ((out_of_time)); then
    echo "FAILED: out of time"
  elif ((status != 0)); then
    echo "FAILED: exit status $status"
  else
    echo passed
  fi
}

tests_verdict() {
  if printed '^\[  SKIPPED \]'; then
    echo "FAILED: tests were skipped"
  elif ((status == 0)) && ! printed '^\[       OK \]'; then
    echo "FAILED: no test ran"
  else
    verdict
  fi
}

# write_table ROWS writes $here/table.csv, which is too noisy for any search to end early.
write_table() {
  echo '[{"id": "table", "formula": "x0*sin(3*x1) + exp(-x2)", "domain": [[0, 2], [0, 2], [0, 2]]}]' >"$here/law.json"
  run 20 "${gpsr[@]}" problems write "$here/law.json" "$here" --rows "$1" --noise 0.05
}

stage_devices() {
  if run 60 "${gpsr[@]}" devices && ! printed '^cuda:0'; then
    echo "FAILED: there is no GPU"
  else
    verdict
  fi
}

stage_tests() {
  run 450 "${tests[@]}" "--gtest_filter=*cuda*${smoke[0]:+:-*Slow*}"
  tests_verdict
}

# The judge takes the law in any of its forms. A smoke run may be on the executor, which needs longer.
stage_example() {
  local formula longer=()
  ((${#smoke[@]} == 0)) || longer=(--set stop.seconds=250)
  run 300 "${gpsr[@]}" run "$pack/configs/quickstart.json" "${on_gpu[@]}" "${longer[@]}" --output "$here/run" ||
    { verdict && return; }
  formula=$(sed -n 's/length/x0/g; s/gravity/x1/g; s/mass/x2/g; s/^\* period = //p' "$here/log")
  echo '[{"id": "period", "formula": "2*pi*sqrt(x0/x1)", "domain": [[0.1, 3], [1.6, 25], [0.05, 2]]}]' >"$here/law.json"
  if run 60 "${bench[@]}" judge "$here/law.json" period "--formula=${formula:-0}" && ! printed '^exact$'; then
    echo "FAILED: the law was not found"
  else
    verdict
  fi
}

compare() {
  local laws=$pack/configs/problems/livermore2_half.json
  into=$here/tables run 450 "${bench[@]}" compare "$1" --laws "$laws" "${smoke[@]}"
  verdict
}
stage_stages() { compare stages; }
stage_solver() { compare solver; }
stage_laws() { compare laws; }
stage_table() { compare table; }

# Tabulates the launches in ncu's CSV from the last ListChild on, with which each generation starts.
last_generation() {
  awk -F '","' '
    /^"ID"/ { for (i = 1; i <= NF; i++) { name = $i; gsub(/"/, "", name); column[name] = i }; next }
    /^"[0-9]/ {
      kernel = $column["Kernel Name"]
      sub(/\([^()]*\)$/, "", kernel)
      gsub(/^void |<?unnamed>::|[a-z_]+::|\((int|bool)\)/, "", kernel)
      time = $column["Metric Value"]
      gsub(/[",]/, "", time)
      if (kernel ~ /ListChild/) { found = 1; count = 0; total = 0 }
      shape = $column["Grid Size"] " | " $column["Block Size"]
      rows[++count] = sprintf("| `%s` | %s | %.1f |", kernel, shape, time / 1000)
      total += time / 1000
    }
    END {
      if (!found) exit 1
      print "The launches of a fitting generation on 1,000 rows, each timed alone by ncu.\n"
      print "| Kernel | Grid | Block | Microseconds |\n| --- | --- | --- | --- |"
      for (i = 1; i <= count; i++) print rows[i]
      printf "| All | | | %.1f |\n", total
    }' "$1"
}

# By default ncu would lock the clocks and flush the caches, and so time what no run meets.
stage_ncu() {
  command -v ncu >/dev/null || { echo "not run: there is no ncu" && return; }
  : >"$here/ncu.csv"
  write_table 1000 &&
    run 400 ncu --target-processes all --clock-control none --cache-control none --metrics gpu__time_duration.sum \
      --print-units base --csv --log-file "$here/ncu.csv" "${gpsr[@]}" run "$here/table.csv" "${on_gpu[@]}" \
      --set constants.every=1 --set stop.generations=$((${#smoke[@]} ? 2 : 20)) --output "$here/run"
  grep -E '^==(ERROR|WARNING)==' "$here/ncu.csv" >>"$here/log"
  if printed 'ERR_NVGPUCTRPERM|Failed to initialize the profiler'; then
    echo "not run: ncu may not read this GPU's counters"
  elif ((status == 0)) && ! last_generation "$here/ncu.csv" >"$here/tables"; then
    echo "FAILED: ncu listed no generation"
  else
    verdict
  fi
}

# sanitize TOOL [OPTION]... runs a search on many rows, and then as many tests as there is time for.
sanitize() {
  command -v compute-sanitizer >/dev/null || { echo "not run: there is no compute-sanitizer" && return; }
  # Some tests make CUDA calls fail on purpose.
  local sanitizer=(compute-sanitizer --tool "$@" --error-exitcode 1 --report-api-errors no --target-processes all)
  local rows=$((${#smoke[@]} ? 300 : 40000)) passes
  write_table $rows &&
    run 200 "${sanitizer[@]}" "${gpsr[@]}" run "$here/table.csv" --set population.size=2048 "${on_gpu[@]}" \
      --set data.search_rows=$rows --set stop.generations=2 --output "$here/run" &&
    run 220 "${sanitizer[@]}" "${tests[@]}" '--gtest_filter=*cuda*:-*Slow*'
  passes=$(grep -c '^\[       OK \]' "$here/log")
  if printed '^=========.* Device not supported'; then
    echo "not run: compute-sanitizer does not support this GPU"
  elif printed '^=========.* (Invalid |Race reported|hazard detected|Uninitialized |Barrier error)' ||
    printed '^\[  FAILED  \]'; then
    echo "FAILED: faults were found"
  elif ((out_of_time && passes > 0)); then
    echo "incomplete: no fault in the search, or in the $passes tests that there was time for"
  else
    tests_verdict
  fi
}
stage_memcheck() { sanitize memcheck; }
stage_racecheck() { sanitize racecheck; }
# A download takes whole slots, with the part past a tree's end that nothing has written.
stage_initcheck() { sanitize initcheck --check-api-memory-access no; }
stage_synccheck() { sanitize synccheck; }

# A front changes seldom, but the history shows a difference in any generation. Its second column is the time.
course_of() { cat "$1/front.csv" && cut -d , -f 1,3- "$1/history.csv"; }

# A run that Ctrl-C stops must go on just as an unbroken one.
stage_resume() {
  write_table $((${#smoke[@]} ? 50 : 2000)) || { verdict && return; }
  local search=("${gpsr[@]}" run "$here/table.csv" "${on_gpu[@]}") generations
  launch 140 "${search[@]}" --set stop.generations=1000000000 --set checkpoint.seconds=1 --output "$here/broken"
  while [[ ! -f $here/broken/checkpoint.bin ]] && kill -0 "$running" 2>/dev/null; do sleep 0.1; done
  kill -INT -- "-$running" 2>/dev/null  # To timeout's whole group, as a terminal would: a background job may ignore it.
  await
  ((status == 130)) || { echo "FAILED: exit status $status, where Ctrl-C gives 130" && return; }
  generations=$(($(wc -l <"$here/broken/history.csv") + 4))
  if ! run 140 "${search[@]}" --set stop.generations=$generations --output "$here/broken" --resume; then
    verdict
  elif ! printed 'Resuming after'; then
    echo "FAILED: the run started afresh"
  elif run 140 "${search[@]}" --set stop.generations=$generations --output "$here/unbroken" &&
    ! diff <(course_of "$here/broken") <(course_of "$here/unbroken") >>"$here/log"; then
    echo "FAILED: the resumed run differs from an unbroken one"
  else
    verdict
  fi
}

stage_benchmarks() {
  run 450 "${bench[@]}" all --device cuda "${smoke[0]:---quick}"
  verdict
}

# record VERDICT adds the current stage to the report.
record() {
  [[ $1 != FAILED* ]] || failures=$((failures + 1))
  {
    printf '\n## %s: %s, after %d s\n' "$stage" "$1" $((SECONDS - began))
    [[ ! -s $here/tables ]] || printf '\n%s\n' "$(<"$here/tables")"
    [[ ! -s $here/log ]] || printf '%s\n' '' '```text' "$(<"$here/log")" '```'
  } >>"$report"
  printf '%-11s %4d s  %s\n' "$stage" $((SECONDS - began)) "$1"
}

# interrupt STATUS ends the command under way, and keeps what it has printed.
interrupt() {
  [[ -z $running ]] || { kill "$running" && wait "$running"; } 2>/dev/null
  record "FAILED: interrupted" >/dev/null
  echo "Interrupted. The report is $report" >&2
  exit "$1"
}

{
  printf '# gpsr on a GPU%s\n\n```text\n' "${smoke[0]:+, at tiny sizes}"
  cat "$pack/build.txt"
  date -u
  uname -srm
  timeout 10 nvidia-smi --query-gpu=name,driver_version,memory.total --format=csv,noheader || echo "nvidia-smi failed"
  echo "$(nproc) cores of$(sed -n 's/^model name[^:]*://p' /proc/cpuinfo | head -n 1)"
  printf '```\n'
} >>"$report" 2>&1

failures=0
for stage in "${stages[@]}"; do
  rm -rf "$here" && mkdir "$here" && : >"$here/log" || exit 2
  began=$SECONDS
  trap 'interrupt 129' HUP
  trap 'interrupt 130' INT
  trap 'interrupt 143' TERM
  "stage_$stage" >"$work/verdict"
  trap - HUP INT TERM
  record "$(<"$work/verdict")"
done

result="No stage failed."
((failures == 0)) || result="Stages that failed: $failures."
printf '\n%s\n\n' "$result" >>"$report"
echo "$result The report is $report"
((failures == 0))
