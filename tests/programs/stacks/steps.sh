# expect_right_steps STACKS: what the stepper gave for `chains steps`, from main on.
expect_right_steps() {
    local chain own='(steps|realigned|large|recurse|interrupted|handler|bare|bounded|misleading|leaf)'
    local -a chains=(realigned large 'recurse;recurse;recurse' 'interrupted;handler' bare bounded)
    # The C library's frames differ from one to the next.
    local ours
    ours=$(grep -v '^cut;' <<<"$1" | awk -F';' -v own="^(main|$own)\$" \
        '{ line = ""; for (i = 1; i <= NF; i++) if ($i ~ own) line = line $i ";"; print line }' | sort -u)
    expect_equal "$ours" "$({
        printf 'main;steps;%s\n' '' 'recurse;' 'recurse;recurse;' 'interrupted;' 'misleading;'
        for chain in "${chains[@]}"; do printf 'main;steps;%s\n' "$chain;" "$chain;leaf;"; done
    } | sort)" "whole stacks"
    expect_equal "$(grep '^cut;' <<<"$1" | sort -u)" $'cut;misleading\ncut;misleading;leaf' "cut stacks"
}
