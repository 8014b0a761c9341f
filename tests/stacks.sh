# For scenarios that run the programs of tests/programs/stacks.
# shellcheck disable=SC2154 # the harness sets $status and $stderr

# stacks TOOL ARG...: sets $stacks, in which a whole one begins at main or at a thread's function
stacks() {
    capture "$PROGRAMS/stacks/$1" "${@:2}"
    ((status != 77)) || skip "this machine cannot run the $1"
    expect_equal "$status" 0 "status, with: $stderr"
    stacks=$(sed -E '/^cut;/! { s/^.*;main(;|$)/main\1/; t; s/^.*;spin(;|$)/thread;spin\1/; }' stdout)
}

# Checks what the stepper gave for `chains steps`.
expect_right_steps() {
    local chain own='(steps|realigned|large|recurse|interrupted|handler|bare|bounded|misleading|leaf)'
    local -a chains=(realigned large 'recurse;recurse;recurse' 'interrupted;handler' bare bounded)
    # The C library's frames differ from one to the next.
    local ours
    ours=$(grep -v '^cut;' <<<"$stacks" | awk -F';' -v own="^(main|$own)\$" \
        '{ line = ""; for (i = 1; i <= NF; i++) if ($i ~ own) line = line $i ";"; print line }' | sort -u)
    expect_equal "$ours" "$({
        printf 'main;steps;%s\n' '' 'recurse;' 'recurse;recurse;' 'interrupted;' 'misleading;'
        for chain in "${chains[@]}"; do printf 'main;steps;%s\n' "$chain;" "$chain;leaf;"; done
    } | sort)" "whole stacks"
    # On arm64, glibc's rule for lazy binding is wrong, and the link register may give one caller.
    expect_equal "$(grep '^cut;' <<<"$stacks" | grep -vE 'ld-linux-aarch64|^cut;steps;misleading$' | sort -u)" \
        $'cut;misleading\ncut;misleading;leaf' "cut stacks"
    expect_lacks "$stacks" 'sigreturn;__kernel_rt_sigreturn'
}
