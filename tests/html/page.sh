# For the scenarios about the HTML page. They work on ./page.html.

# rank RANK RANKS [VAR=value...] CMD...: one rank of the run "job".
rank() {
    preloaded PERFRT_LOG=quiet PERFRT_RUN=job PERFRT_REGIONS=none OMP_NUM_THREADS=2 \
        OMP_WAIT_POLICY=passive OMPI_COMM_WORLD_RANK="$1" OMPI_COMM_WORLD_SIZE="$2" "${@:3}"
}

# shellcheck disable=SC2120 # the scenarios pass arguments
write_page() {
    "$PERFRT" report --format html --output page.html "$@"
}

data() {
    LC_ALL=C sed -zn "s|.* id=\"data-$1\">\([^<]*\)</script>.*|\1\n|p" page.html
}

# browse STEP...: see tests/html/browser.mjs. expect_seen then checks the expressions in turn.
browse() {
    need_command chromium node
    node "$ROOT/tests/html/browser.mjs" page.html "$@" >seen.json
    expect_json '[.errors, .requests]' '[[],[]]' seen.json
    step=0
}

expect_seen() {
    expect_json ".results[$step]" "$1" seen.json
    step=$((step + 1))
}

# replace_data NAME FILTER: the page gets what jq's FILTER makes of that data.
replace_data() {
    data "$1" | jq -c "$2" >data.json
    LC_ALL=C sed -zi "s|\( id=\"data-$1\">\)[^<]*|\1\n|" page.html
    sed -i "/ id=\"data-$1\">/ r data.json" page.html
}
