# The HTML report, as a browser shows it.

source "$ROOT/tests/html/page.sh"

HOSTILE=('</script><img src=x.png>' '<!--<script>' "\"a\" 'b' &amp; \\" $'bad\xff\x1b' $'line\xe2\x80\xa8end')

# The scripts share one scope, in which a second function silently replaces the first.
test_no_two_functions_have_one_name() {
    expect_equal "$(grep -hoE '^function \w+' "$ROOT"/tools/report/render/html/page/*.js | sort | uniq -d)" ''
}

test_users_text_stays_text() {
    rank 0 1 "$PROGRAMS/marked_named_omp" "${HOSTILE[@]}"
    write_page
    expect_status 1 env LC_ALL=C grep -aP '<!--|<img|[\x80-\xff].*data-|data-.*[\x80-\xff]' page.html
    browse 'column("regions", "Region").map((name) => name.trim()).slice(1, 5)' \
        '/^line.+end$/s.test(column("regions", "Region")[5].trim())' 'all("img").length' \
        'texts("header code")[0].includes("</script><img src=x.png>")'
    expect_seen '["</script><img src=x.png>","<!--<script>","\"a\" '"'b'"' &amp; \\","bad\\xff\\x1b"]'
    expect_seen true
    expect_seen 0
    expect_seen true
}

test_the_policy_refuses_other_files_and_scripts() {
    slow_test
    need_command chromium node
    rank 0 1 "$PROGRAMS/marked_named_omp" a
    write_page
    echo 'window.intruded = true' >local.js
    echo '<script src="local.js"></script><script>window.intruded = true</script>' >>page.html
    node "$ROOT/tests/html/browser.mjs" page.html '"intruded" in window' >seen.json
    expect_json '[.results[0], (.errors | map(select(test("Content Security Policy"))) | length)]' \
        '[false,2]' seen.json
}

test_the_page_shows_and_sorts_a_run() {
    slow_test
    need_cpus 1
    local cpu=${CPUS[0]} r
    for r in 0 1; do
        (taskset -pc "$cpu" "$BASHPID" && rank $r 3 "$PROGRAMS/marked_named_omp" b c a)
    done
    write_page
    browse 'all("section").map((section) => section.id).filter((id) => id !== "rank-times").slice(0, 5)' \
        'texts(".finding h3").includes("Missing ranks")' \
        "all('.cpu').find((tile) => tile.firstChild.textContent === 'CPU $cpu').lastChild.textContent" \
        'texts(".domain > small")[0].startsWith("Socket 0")' \
        'column("regions", "Calls sum")' \
        'sort("regions", "Calls sum"), column("regions", "Calls sum")' \
        'sort("regions", "Calls sum"), column("regions", "Calls sum")' \
        'sort("regions", "Region"), column("regions", "Region")' \
        'all(".icicle button").map((bar) => bar.ariaLabel.replace(/ [^ ]+ .?s$/, ""))' \
        'all(".icicle button")[4].click(), all(".icicle button").map((bar) => bar.style.width)' \
        'choose("#heat select", "Time in outer › a"), texts("#heat td").map((text) => /^[\d.]+ m?s$/.test(text))' \
        'getComputedStyle(document.body).backgroundColor' \
        'view 360 700 dark' 'getComputedStyle(document.body).backgroundColor' \
        'document.documentElement.scrollWidth'
    expect_seen '["time","findings","efficiency","icicle","regions"]'
    expect_seen true
    expect_seen 'r0 t0r0 t1r1 t0r1 t1'
    expect_seen true
    expect_seen '[">4",">4",">8",">12"]' # a rank is missing
    expect_seen '[">12",">8",">4",">4"]'
    expect_seen '[">4",">4",">8",">12"]'
    expect_seen '["outer","outer › a","outer › b","outer › c"]'
    expect_seen '["All threads","outer","(outside regions)","b","c","a"]'
    expect_seen '["100%","100%","100%"]'
    expect_seen '[true,true,true,true]'
    expect_seen 'rgb(244, 245, 247)'
    expect_seen 'rgb(15, 19, 26)'
    expect_seen 360
}

test_what_was_not_measured_says_why() {
    slow_test
    rank 0 2 "$PROGRAMS/marked_named_omp" a
    # shellcheck disable=SC2016 # for the inner shell
    expect_status 137 rank 1 2 bash -c 'kill -KILL $$'
    write_page
    browse 'column("threads", "task-clock").at(-1)' 'tipOf("#threads tr:last-child .na")' \
        'sort("threads", "Wall time"), sort("threads", "Wall time"), column("threads", "Wall time").at(-1)' \
        'texts("#totals tr").find((row) => row.startsWith("task-clock")).replace(/[\d.]+ .?s/, "T ")' \
        'cellText([2e6, 1], formatCount)'
    expect_seen n/a
    expect_seen 'the process was killed, and nothing read this at its end'
    expect_seen n/a
    expect_seen 'task-clock>T sum over all threads'
    expect_seen '~2.00 M'
}

test_another_hosts_run_gets_plain_cpus_or_a_described_topology() {
    slow_test
    rank 0 1 "$PROGRAMS/marked_named_omp"
    local host=$HOSTNAME
    unseal "$(find perfrt.out -name '*.perfrt')"
    LC_ALL=C sed -i "s/\x00$host\x00/\x00${host//?/Z}\x00/" "$(find perfrt.out -name '*.perfrt')"
    HWLOC_SYNTHETIC='pack:2 core:3 pu:2' write_page
    expect_equal "$(data machine | jq -c '[.describedBy, (.cpus | length), .cpus[11].socket]')" \
        '["HWLOC_SYNTHETIC",12,1]'
    write_page
    browse 'all(".domain").length' 'all(".cpu").length > 0' 'texts("#machine .caption")[0].includes("another host")'
    expect_seen 0
    expect_seen true
    expect_seen true
}

test_samples_become_lanes() {
    slow_test
    OMP_NUM_THREADS=2 "$PERFRT" run -q --timeline 10ms "$PROGRAMS/marked_named_omp" a b c d e
    write_page
    browse 'texts(".lanes > span").filter(Boolean).map((name) => name.split(" ").slice(2).join(" "))' \
        'all(".lane:not(.axis)").map((lane) => lane.style.cssText.includes("color-mix"))' \
        'readData("lanes")[0].series[0].reduce((sum, use) => sum + use, 0)' 'readData("timeline").binSeconds'
    expect_seen '["t0 main","t1 openmp"]'
    expect_seen '[true,true]'
    # The first and last bins count whole, though the thread lived in only a part of them.
    local cpu_time
    cpu_time=$(query '.processes[0].threads[0].counts["task-clock"] / 1e9')
    expect_between "$(query ".results[2] - $cpu_time / .results[3]" seen.json)" -1 2.1
}

test_the_timeline_has_memory_and_bytes() {
    slow_test
    "$PERFRT" run -q --timeline 10ms "$PROGRAMS/marked_paced" 150
    write_page
    local choose='((m, name) => (m.value = name, m.dispatchEvent(new Event("change")), all(".lane:not(.axis)")
        .map((lane) => lane.style.cssText.includes("color-mix"))))(all("#timeline select")[0], '
    browse "$choose"'"Resident memory")' "$choose"'"Bytes written")' "$choose"'"Anybody'"'"'s share of the memory limit")'
    expect_seen '[true]'
    expect_seen '[true]'
    expect_seen '[true]'
}

test_metrics_have_columns_or_a_reason() {
    slow_test
    printf '%s\n' 'SHORT Test' EVENTSET 'SW0 task-clock' 'SW1 nosuchpmu/event=1/' METRICS \
        'Answer [things] 42*SW0/SW0' 'Lost SW1/SW0' >mine.txt
    rank 0 1 PERFRT_GROUP=./mine.txt "$PROGRAMS/marked_named_omp" a
    write_page
    browse 'column("regions", "Answer things")' 'column("threads", "Answer things")' \
        'texts("#totals tr:last-child td")' 'texts("#notes dt").includes("Unavailable")'
    expect_seen '["42","42"]'
    expect_seen '["42","42"]'
    expect_seen '["Lost","n/a","nosuchpmu/event=1/ was not measured"]'
    expect_seen true
}

# page_with_flame FILTER: a page whose flame graph has the frames and nodes that jq's FILTER gives.
page_with_flame() {
    rank 0 1 "$PROGRAMS/marked_named_omp" a
    write_page
    replace_data flame 'def code: {name: ., kind: "code", library: "app"}; . + ('"$1"')'
}

# A halo at a distance of 2,000 ranks, a gather at rank 0, a hot pair and a slow rank.
test_one_rank_or_pair_stands_out_among_ten_thousand() {
    slow_test
    rank 0 1 "$PROGRAMS/marked_named_omp" a
    write_page
    replace_data traffic '{ranks: 10000, block: 1, outside: [0, 0],
        doubts: [[6016, 6399, false, "<b>lost</b>"], [9000, 9000, true, "killed"]],
        cells: ([range(10000) | [1, -., 800, 100], (select(. < 6016) | [0, 2000, 1e6, 10]),
            (select(. == 4217) | [0, 4000, 5e9, 1])] | .[0][0] = 0)}'
    replace_data rankTimes '{size: 10000, absent: "lost", rows: [range(10000) | select(. != 77) |
        [., 1, 1] + if . == 4217 then [[9, 0.5, false, false, 0.5]]
        elif . == 78 then [[[null, 0, 0], [2, 2, 0], false, false, 0.5]] else [[6, 3.5, false, false, 0.5]] end]}'
    replace_data reasons '["killed"]'
    local pair='texts("#matrix .details")[0]' rank='texts("#rank-times .details")[0]'
    browse '[[0.3, 0.5], [0.8, 0.003], [0.42, 0.82], [0.2, 0.9], [0.62, 0.5], [0.8965, 0.5]].map((at) => matrixFill(...at))' \
        'texts(".keys .entry")' "all('.plot')[0].focus(), $pair" \
        'press Enter' 'press Enter' 'press Enter' 'press Enter' 'press Enter' 'press Enter' \
        "[$pair, texts('.plot text')]" 'press ArrowLeft' 'press Escape' "[$pair, document.activeElement.className]" \
        "choose('#matrix input', 6100), $pair" "choose('#matrix input', 1e9), choose('#matrix input + input', -1), choose('#matrix select', 'Messages'), $pair" \
        'texts("#rank-times > p")[0]' 'texts(".rank-rows > :is(:first-child, .extreme)")' \
        'all(".extreme")[0].focus(), document.activeElement.tabIndex === 0' 'press Enter' 'press Enter' "[$rank, document.activeElement.textContent]" \
        'press ArrowDown' 'press Escape' 'document.activeElement.textContent' \
        'view 360 700 dark' 'tap all(".rank-rows button")[0]' 'tap all(".rank-rows button")[1]' \
        'tap all(".rank-rows button").find((row) => row.textContent.includes("n/a"))' 'tap all(".rank-rows button")[2]' \
        "[$rank, texts('.rank-rows button')]" 'tap all(".plot")[0]' "$pair" 'document.documentElement.scrollWidth'
    expect_seen '["shade2","shade0","shade4","blank","unknown","partial"]'
    expect_seen '["5.00 GB","1.00 MB","800 B","nothing","> some may be missing","n/a"]'
    expect_seen $'From ranks 4160–4223 to ranks 8192–8255: 5.00 GB\nThe only pair is 4217 → 8217: 5.00 GB'
    expect_seen '["From rank 4217 to rank 8217: 5.00 GB",["5.00 GB"]]'
    expect_seen '["From rank 4217 to rank 8216: nothing","plot"]'
    expect_seen $'From rank 6100 to rank 8216: n/a\nn/a for rank 6100: <b>lost</b>.'
    expect_seen 'From rank 9999 to rank 0: 100 messages'
    expect_seen 'Of the 9,998 that were measured, rank 4217 has the most useful time, 9.00 s, and rank 9999 the least, 6.00 s. The median is 6.00 s.'
    expect_seen '["ranks 0–312 (2 n/a)rank 0: 6.00 s","ranks 4069–4381rank 4217: 9.00 s"]'
    expect_seen true
    expect_seen '["rank 4217, 1 thread\nUseful 9.00 s (90%) · MPI 500 ms (5%) · Start and end 500 ms (5%)","rank 4217Useful: 9.00 s"]'
    expect_seen 'ranks 4209–4218rank 4217: 9.00 s'
    expect_seen '["rank 78, 1 thread\nUseful n/a · MPI >2.00 s · Start and end 500 ms\nn/a: killed\nNot exact: killed",["rank 76Useful: 6.00 s","rank 77n/a","rank 78Useful: n/a"]]'
    expect_seen 'From ranks 4992–5119 to ranks 4992–5119: nothing'
    expect_seen 360
}

test_the_page_has_the_efficiency_and_time_of_a_real_team() {
    rank 0 1 PERFRT_REGIONS=omp "$PROGRAMS/marked_named_omp" a
    write_page
    report_json >report.json
    expect_between "$(data efficiency | jq --slurpfile report report.json \
        '.scopes[0].factors[0][0] / $report[0].efficiency.parallel')" 0.9999 1.0001
    expect_between "$(data rankTimes | jq --slurpfile report report.json \
        '(.rows[0][3] | add) / $report[0].processes[0].time')" 0.9999 1.0001
}

test_the_efficiency_tree_and_a_small_matrix_are_legible() {
    slow_test
    rank 0 1 "$PROGRAMS/marked_named_omp" a
    write_page
    replace_data efficiency '{cpuWaiting: 0.1, scopes: [
        {region: null, elapsed: 10, worst: 2, factors: [[0.4, false], [0.5, false], [0.625, 3], [[0.8, 1], [2, 1]],
            [0.8, false], [0.8, 1], [1, 0], [1, 0]]},
        {region: "<img src=x>", elapsed: [null, 0, 0], worst: -1,
            factors: ([range(4) | [null, null]] + [range(4) | [false, false]])}]}'
    replace_data reasons '["it was reset"]'
    replace_data rankTimes '{size: 2, absent: "lost", rows: [[0, 1, 2, [4, [2, 1], 1, 2, 1]]]}'
    replace_data traffic '{ranks: 4, block: 1, outside: [8, 1], doubts: [[3, 3, true, "killed"]],
        cells: [[0, 1, 1, 1], [0, 2, 20, 1], [1, 1, 400, 1], [1, 1, 8000, 1], [1, -3, 200000, 1]]}'
    local contrast='faintTexts("body").length === 0'
    browse 'texts(".factor > :is(span, b)").join()' 'texts(".worst p strong")' "$contrast" \
        'choose("#efficiency select", "<img src=x>"), [texts("#efficiency > p")[0], texts(".factor > b")]' \
        '[texts("#rank-times .details")[0], texts(".rank-rows button")]' 'texts(".plot text")' \
        'texts("#matrix .caption").slice(1)' \
        'readFlows({cells: [[17, 25, 3630, 264, 256, 1000, 9, 3, 5]]}).map(([flow]) => Object.values(flow))' \
        'view 360 700 dark' "$contrast" 'document.documentElement.scrollWidth' \
        'media print' 'all(":is(.stack, .plot) :is(rect, path)[class]:not(.over, .under)").every((one) => getComputedStyle(one).fill !== "none")' \
        'texts("#findings .step").at(-1).replace(/\s/g, " ")'
    expect_seen 'Parallel efficiency,40.0%,MPI,50.0%,Load balance ◀ worst,62.5%,Communication,~80.0%,OpenMP,80.0%,Serial part,80.0%,Load balance,100.0%,Scheduling,100.0%'
    expect_seen '["Mending it would save 3.00 s."]'
    expect_seen true
    expect_seen '["n/a: it was reset.",["n/a","n/a","n/a","n/a"]]'
    expect_seen '["rank 0, 2 threads\nUseful 4.00 s (40%) · MPI ~2.00 s (20%) · OpenMP waiting 1.00 s (10%) · OpenMP idle 2.00 s (20%) · Start and end 1.00 s (10%)",["rank 0Useful: 4.00 s","rank 1n/a"]]'
    expect_seen '["1 B","20 B","400 B","8.00 kB",">200 kB"]'
    expect_seen '["Lower bounds (>) for rank 3: killed.","Not drawn: 8 B in 1 message to processes outside the sender'"'"'s MPI_COMM_WORLD."]'
    expect_seen '[[3630,256,1000,17,42],[264,256,9,20,47]]'
    expect_seen true
    expect_seen 360
    expect_seen true
    expect_seen "Between MPI's start and end, the parallel efficiency is 40%. Mending its worst factor, MPI load balance, would save 3.00 s. Waiting for CPUs distorts both figures. See the factors."
}

test_the_flame_graph_zooms_and_searches() {
    slow_test
    page_with_flame '{frames: [{name: "[step]", kind: "region"}, ("main", "walk", "visit" | code),
            {name: "dgemm", kind: "code", library: "libblas.so", fullName: "dgemm(int)"},
            {name: "(kernel)", kind: "stand-in"}],
        nodes: [[0, 0, 0, 0], [1, 1, 0, 0], [2, 2, 1, 100], [3, 2, 1, 100], [4, 3, 0, 0], [5, 2, 4, 400],
            [2, 4, 0.5, 50], [0, 5, 2.5, 0], [2, -1, 1, 100]]}'
    local found='texts("#flame output")[0]'
    browse 'all("nav a").find((link) => link.textContent === "Code").hash' \
        'all("#flame .flame button").map((bar) => bar.ariaLabel + " " + bar.style.width).join()' \
        "choose('#flame input', ' WALK'), $found" "choose('#flame input', 'main'), $found" \
        "all('#flame button.key')[1].click(), [$found, all('.match').map(nameOfBar)]" \
        'tipOf("#flame .flame .match")' 'all("#flame .flame [tabindex=\"0\"]").map((bar) => (bar.focus(), nameOfBar(bar)))' \
        'press ArrowDown' 'press ArrowDown' 'press ArrowDown' 'press Enter' \
        '[focusedBar(), document.activeElement.style.width, texts(".details")[0].split("\n").slice(2)]' \
        'press Escape' 'press ArrowDown' 'press ArrowRight' 'focusedBar()' \
        'view 360 700 dark' 'tap flameBar("dgemm")' \
        '[focusedBar(), texts(".details")[0].split("\n")[0], document.documentElement.scrollWidth]' \
        'media print' '[getComputedStyle(flameBar("dgemm")).printColorAdjust, all("nav")[0].offsetHeight]' \
        '[30, 12].map((letters) => briefName("ns::Map<int, Less<int> >::find<long>", letters))'
    expect_seen '#flame'
    expect_seen 'All threads 10.0 s 100%,[step] 75.0% 75%,(kernel) 25.0% 25%,main 75.0% 75%,walk 60.0% 60%,(merged) 10.0% 10%,dgemm ~5.0% 5%,visit 40.0% 40%,walk 40.0% 40%'
    expect_seen '>60.0% of all CPU time (>6.00 s), with callees'
    expect_seen '75.0% of all CPU time (7.50 s), with callees'
    expect_seen '["≳5.0% of all CPU time (≳500 ms), with callees",["dgemm"]]'
    expect_seen $'dgemm(int)\nlibblas.so\nTotal ~500 ms (~5.0%), 50 samples\nSelf ~500 ms (~5.0%), 50 samples'
    expect_seen '["All threads"]'
    expect_seen '["walk","100%",["Total 6.00 s (60.0%), 600 samples","Self 2.00 s (20.0%), 200 samples","Calls itself, up to 2 deep."]]'
    expect_seen '(kernel)'
    expect_seen '["dgemm","dgemm(int)",360]'
    expect_seen '["exact",0]'
    expect_seen '["ns::Map<…>::find<…>","find<…>"]'
}

test_deep_and_wide_flame_graphs_have_few_bars() {
    slow_test
    page_with_flame '{frames: [range(502) | "f\(.)" | code],
        nodes: ([range(500) | [., . % 2, 0, 0]] + [[500, 2, 500, 500]] + [range(500) | [0, . + 2, 1, 1]])}'
    browse 'all("#flame .flame button").length' 'choose("#flame input", "f2"), all(".holds-match").length' \
        'all(".goes-on")[0].click(), all("#flame .flame button").slice(0, 3).map(nameOfBar)' 'press Escape' \
        'flameBar("(500 narrow)").click(), all("#flame .flame button").map(nameOfBar).at(-1)' 'press Escape' \
        'all("#flame button").find((one) => one.textContent === "Show all rows").click(), flameBar("f2").style.width'
    expect_seen 42
    expect_seen 2
    expect_seen '["All threads","(35 callers)","f1"]'
    expect_seen '(480 narrow)'
    expect_seen 50%
}

# Its line 8 takes nearly all of the time.
build_hot_program() {
    need_sampling
    printf '%s\r\n' '#include <time.h>' '/* Far from the loop. */' '' '' 'int main(void)' '{' \
        $'\twhile (clock() < CLOCKS_PER_SEC / 4) /* </script><img src=x.png> \xff\x1b */' \
        $'\t\tfor (volatile int i = 0; i < 1000000; i++);' '}' '' '' 'void unused(void) {}' >hot.c
    cp hot.c original.c
    compile -g -O1 hot.c -o hot
}

sample_hot_program() {
    rm -rf perfrt.out
    "$PERFRT" run -q --profile 999Hz ./hot
}

expect_no_source() {
    write_page
    expect_contains "$(data source | jq -r '.[] | select(.path | endswith("/hot.c")) | .problem')" "$1"
    expect_lacks "$(<page.html)" volatile
}

test_the_hottest_line_is_shown_in_its_source() {
    slow_test
    build_hot_program
    sample_hot_program
    write_page
    expect_lacks "$(<page.html)" 'Far from the loop'
    report_json >report.json
    expect_between "$(data flame | jq --slurpfile report report.json \
        '([.nodes[][2]] | add) / ([$report[0].processes[].threads[] | .user_time + .kernel_time] | add)')" 0.999 1.001
    browse 'flameBar("main").className' 'all("img").length' \
        'all(".excerpt tr").filter((row) => /[78]/.test(row.cells[2].textContent)).map((row) => row.cells[3].textContent)' \
        'parseFloat(all(".excerpt tr").find((row) => row.cells[2].textContent === "8").textContent.replace("~", "")) > 20' \
        'texts("#findings .step code")' \
        '(({whole, pieces}) => Math.abs(pieces.reduce((sum, {time}) => sum + valueOf(time), 0) / whole - 1) < 1e-4)(readData("timeBars")[0])'
    expect_seen 'code known'
    expect_seen 0
    expect_seen '["        while (clock() < CLOCKS_PER_SEC / 4) /* </script><img src=x.png> \\xff\\x1b */","                for (volatile int i = 0; i < 1000000; i++);"]'
    expect_seen true
    expect_seen '["main"]'
    expect_seen true
}

test_a_source_that_may_not_be_the_compiled_one_is_not_shown() {
    slow_test
    build_hot_program
    sample_hot_program
    sed s/1000000/2000000/ original.c >hot.c
    expect_no_source 'changed or copied after hot was built'
    touch -d 2001-01-01 hot.c
    expect_no_source 'changed or copied after hot was built'
    touch hot
    expect_no_source 'hot was moved or rebuilt after the run'
    rm hot.c
    expect_no_source 'No such file'
    mkfifo hot.c
    expect_no_source 'not a regular file'
    rm hot.c
    truncate -s 17M hot.c
    expect_no_source 'larger than 16 MB'

    # A program that is linked or copied after the edit is newer than its source.
    edit_and_sample() { sed "$1" original.c >hot.c && touch hot && sample_hot_program; }
    edit_and_sample '7a i = 0;'
    expect_no_source 'its line 12 lacks unused'
    edit_and_sample 's/^.*(void)/secret/'
    expect_no_source "no function's heading"
    edit_and_sample 's/Far/\x00/'
    expect_no_source 'not text'
}
