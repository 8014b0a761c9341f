# Builds the HTML report's page into perfrt-report.

PAGE := tools/report/render/html/page
# The scripts share one scope. main.js starts the others, so it comes last.
PAGE_SCRIPTS := $(filter-out %/main.js,$(sort $(wildcard $(PAGE)/*.js))) $(PAGE)/main.js
PAGE_FILES := $(PAGE)/page.html $(PAGE)/page.css $(PAGE_SCRIPTS)

# The directory changes when a file leaves it.
$(OBJ)/$(PAGE)/page.c: $(PAGE)/embed $(PAGE_FILES) $(PAGE)/
	$(call step,GEN)
	$Q$< $(PAGE_FILES) >$@

$(OBJ)/$(PAGE)/page.o: $(OBJ)/$(PAGE)/page.c tools/report/render/html/charts.h Makefile
	$(call step,CC)
	$Q$(CC) $(LANGUAGE) $(TARGET_FLAGS) $(CPPFLAGS) $(CFLAGS) $(REQUIRED_CFLAGS) -c $< -o $@

REPORT_OBJECTS += $(OBJ)/$(PAGE)/page.o

lint-files: $(BUILD)/lint/page.types

$(BUILD)/lint/page.types: $(PAGE_SCRIPTS) $(PAGE)/page.mk
	$(call step,TSC)
	$Qtsc --allowJs --checkJs --strict --noEmit --skipLibCheck --target es2020 \
		--lib es2020,dom,dom.iterable $(PAGE_SCRIPTS) && touch $@
