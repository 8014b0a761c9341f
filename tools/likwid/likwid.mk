# LIKWID's commands: links to one program, which lies as deep as bin/perfrt and so finds the rest.

LIKWID_COMMANDS := $(addprefix libexec/perfrt/likwid/likwid-,pin perfctr mpirun)
EXECUTABLES += libexec/perfrt-likwid
LINKS += $(LIKWID_COMMANDS)

$(BUILD)/libexec/perfrt-likwid: $(call objects,tools/likwid/*.c) \
		$(OBJ)/report.a $(TOOL_ARCHIVES) | $(BUILD)/lib/libperfrt-monitor.so
	$(call step,LINK)
	$Q$(LINK) $^ -Wl,--as-needed $(REPORT_LIBS) \
		-L$(BUILD)/lib -Wl,-rpath,'$$ORIGIN/../lib' -lperfrt-monitor -pthread -ldl -o $@

$(addprefix $(BUILD)/,$(LIKWID_COMMANDS)): $(BUILD)/libexec/perfrt-likwid
	$Qmkdir -p $(@D) && ln -sf ../../$(<F) $@

install: install-likwid-commands
install-likwid-commands:
	$Qinstall -d "$${TARGET:?}/libexec/perfrt/likwid"

uninstall: uninstall-likwid-commands
uninstall-likwid-commands:
	$Qfor file in $(LIKWID_COMMANDS); do rm -f "$${TARGET:?}/$$file" || exit; done
	$Qfor folder in "$$TARGET/libexec/perfrt/likwid" "$$TARGET/libexec/perfrt"; do \
		[ ! -d "$$folder" ] || rmdir --ignore-fail-on-non-empty "$$folder" || exit; done

.PHONY: install-likwid-commands uninstall-likwid-commands
