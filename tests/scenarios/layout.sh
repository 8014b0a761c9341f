# The shape of the source tree and of the binaries.

test_top_level_folders_are_the_known_ones() {
    local folder
    for folder in "$ROOT"/*/; do
        # A build, the folder that holds this one, or results.
        [[ -d $folder/obj || $BUILD/ == "$folder"* || $folder == */perfrt.out/ ]] && continue
        expect_matches "${folder#"$ROOT"/}" \
            '^(base|backends|pinning|groups|markers|wrappers|preload|fortran|python|tools|tests|docs)/$'
    done
}

test_includes_point_one_way() {
    local -A may_include=(
        [base]="base"
        [backends]="base|backends"
        [pinning]="base|pinning"
        [groups]="base|groups"
        [markers]="base|backends|groups|markers"
        [wrappers]="base|markers|wrappers"
        [preload]="base|backends|pinning|groups|markers|wrappers|preload"
        [python]="base|markers|python"
        [tools]="base|backends|pinning|groups|tools"
    )
    local folder includes
    cd "$ROOT" || return
    for folder in "${!may_include[@]}"; do
        [[ -d $folder ]] || continue
        includes=$(grep -rnE --include='*.[ch]' '^\s*#\s*include\s*"' "$folder" || true)
        expect_equal "$(grep -vE "\"(${may_include[$folder]})/[^.]" <<<"$includes")" "" \
            "includes that $folder may not have"
    done
}

# includes FOLDER...: a line "FILE INCLUDED" for each include of the project's own.
includes() {
    (cd "$ROOT" && grep -rE --include='*.[ch]' '^\s*#\s*include\s*"' "$@") | sed -E 's/:[^"]*"([^"]*)".*/ \1/'
}

# tsort names the members of each circle, and fails.
test_no_folders_include_each_other_in_a_circle() {
    includes base backends pinning groups markers wrappers preload tools | sed -E 's|/[^/ ]* | |; s|/[^/ ]*$||' >edges
    expect_contains "$(<edges)" "base/records base/system"
    tsort edges >/dev/null
}

test_no_files_of_the_markers_include_each_other_in_a_circle() {
    includes markers | sed -E 's/\.[ch]( |$)/\1/g' >edges
    expect_contains "$(<edges)" "markers/regions markers/frames"
    tsort edges >/dev/null
}

test_base_backends_and_tools_have_no_loose_sources() {
    expect_equal "$(cd "$ROOT" && find base backends tools -maxdepth 1 -name '*.c')" ""
}

test_only_the_sanitizer_builds_check_invariants() {
    expect_equal "$(nm --dynamic "$RUNTIME" | grep -c __assert_fail || true)" "$([[ -n $SANITIZE ]] && echo 1 || echo 0)"
}

defined_symbols() {
    nm --defined-only --extern-only --format=posix "$@" | awk 'NF > 1 { print $1 }' | sort
}

# listed_symbols KIND...
listed_symbols() {
    awk -v kinds=" $* " 'index(kinds, " " $1 " ") { print $2 }' "$ROOT/tests/exported-symbols.txt" | sort
}

test_only_the_listed_symbols_are_exported() {
    need_plain_build
    diff <(listed_symbols marker shared) <(defined_symbols --dynamic "$STAGE/lib/libperfrt-markers.so")
    diff <(listed_symbols marker) <(defined_symbols "$STAGE/lib/libperfrt-markers.a")
    diff <(listed_symbols marker shared runtime) <(defined_symbols --dynamic "$RUNTIME")
}

test_the_marker_library_and_the_command_need_only_libc() {
    need_plain_build
    local file needed
    for file in "$STAGE/lib/libperfrt-markers.so" "$PERFRT"; do
        needed=$(readelf --dynamic "$file" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p')
        expect_contains "$needed" libc.
        expect_equal "$(grep -vE '^(libc|libdl|libpthread)\.|^ld(-linux|64)' <<<"$needed")" "" "$file needs"
    done
}

test_the_preload_names_no_library_but_libc() {
    need_plain_build
    expect_matches "$(readelf --dynamic "$RUNTIME" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p' | grep -v '^ld')" \
        '^libc\.[a-z0-9._-]*$'
}

test_the_libraries_import_nothing_newer_than_glibc_2_17() {
    need_plain_build
    local file imports
    for file in "$RUNTIME" "$STAGE/lib/libperfrt-markers.so"; do
        imports=$(nm --dynamic --undefined-only "$file")
        [[ $imports == *@GLIBC_* ]] || skip "not built with glibc"
        expect_equal "$(awk -F'@GLIBC_2[.]' '/ U / && (NF < 2 || int($2) > 17)' <<<"$imports")" "" \
            "too new in ${file##*/}; see tools/packaging/old-glibc-symbols.txt"
    done
}

# musl refuses to load such a module.
test_no_module_has_thread_local_data() {
    need_plain_build
    local file
    for file in "$STAGE"/lib/perfrt/*.so; do
        expect_lacks "$(readelf --program-headers --wide "$file")" " TLS " "${file##*/}"
    done
}

test_the_libraries_bind_early_and_stay_loaded() {
    need_plain_build
    local file
    for file in "$RUNTIME" "$STAGE/lib/libperfrt-markers.so"; do
        expect_matches "$(readelf --dynamic "$file")" 'Flags: NOW NODELETE'
        expect_matches "$(readelf --wide --segments "$file" | grep GNU_STACK)" ' RW  '
        expect_equal "$(nm --dynamic "$file" | grep -E '_chk(_fail)?\b')" "" "imports that musl lacks"
    done
}
