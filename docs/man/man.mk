# The man pages. Each further name in a page's NAME section becomes a link to it.

MAN_SOURCES := $(wildcard docs/man/*.[1-8])
man_path = share/man/man$(subst .,,$(suffix $1))/$(notdir $1)

# LINK:PAGE for each of those names.
MAN_ALIASES := $(shell awk '/^\.SH/ { naming = $$2 == "NAME"; next } naming { \
	page = FILENAME; sub(/.*\//, "", page); naming = !sub(/ \\- .*/, ""); gsub(/[\\,]/, ""); \
	for (i = 1; i <= NF; i++) { link = $$i substr(page, length(page) - 1); \
	if (link != page) print link ":" page } }' $(MAN_SOURCES) </dev/null)

define man_page
DATA += $(call man_path,$1)
$(BUILD)/$(call man_path,$1): $1 base/version.h
	$$(call step,GEN)
	$$Qsed 's/@VERSION@/$(VERSION)/' $$< >$$@
endef

define man_link
LINKS += $(call man_path,$(firstword $1))
$(BUILD)/$(call man_path,$(firstword $1)): | $(BUILD)/$(call man_path,$(lastword $1))
	$$Qln -sf $(lastword $1) $$@
endef

$(foreach source,$(MAN_SOURCES),$(eval $(call man_page,$(source))))
$(foreach alias,$(MAN_ALIASES),$(eval $(call man_link,$(subst :, ,$(alias)))))

man-options: all ## rewrite the man pages' option lists from the commands' tables
	$Qdocs/man/update-options $(BUILD)/bin/perfrt $(filter %.1,$(MAN_SOURCES))

.PHONY: man-options
