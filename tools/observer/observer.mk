# The process that watches a run on each of its hosts.

EXECUTABLES += libexec/perfrt/perfrt-observer
OBSERVER_OBJECTS := $(call objects,tools/observer/*.c)

$(BUILD)/libexec/perfrt/perfrt-observer: $(OBSERVER_OBJECTS) $(TOOL_ARCHIVES)
	$(call step,LINK)
	$Q$(LINK) $^ -Wl,--as-needed -pthread -ldl -lm -o $@

uninstall-likwid-commands: uninstall-observer
uninstall-observer:
	$Qrm -f "$${TARGET:?}/libexec/perfrt/perfrt-observer"

.PHONY: uninstall-observer
