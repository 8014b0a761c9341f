# Static checks. Each leaves a stamp file, so that only what changed is checked again.

LINT := $(BUILD)/lint
FOLDERS := $(wildcard base backends pinning groups markers wrappers preload fortran python tools tests docs)
files_named = $(sort $(shell find $(FOLDERS) -type f -name '$1'))

C_SOURCES = $(call files_named,*.c)
FORMATTED = $(C_SOURCES) $(call files_named,*.h) $(call files_named,*.cpp)
SCRIPTS = .ci/run $(sort $(call files_named,*.sh) \
	$(shell grep -rlIE '^\#!.*\b(ba)?sh$$' $(FOLDERS) --exclude='*.*'))

# pkg-config is asked once, at first use.
LINT_PACKAGES = $(eval LINT_PACKAGES := $(call package_cflags,jansson criterion) \
	$(foreach name,$(MODULE_NAMES),$(CFLAGS_$(name))))$(LINT_PACKAGES)
LINT_FLAGS = $(LANGUAGE) -Imarkers -Itools/monitor $(LINT_PACKAGES)
# The steps that clang's analyzer may take in one function. Its own 225000 take four times as long.
LINT_STEPS ?= 25000
LINT_WARNINGS := $(WARNINGS) -Wconversion -Wno-sign-conversion -Wundef -Werror

lint: ## check format, warnings, clang-tidy, shellcheck and Python
	@$(INSTALL_PACKAGES) build test bench lint
	@$(MAKE) $(PARALLEL) --keep-going --output-sync lint-files

format: ## format all C and C++ files in place
	$Qclang-format -i $(FORMATTED)

ifneq ($(filter lint-files,$(MAKECMDGOALS)),)
lint-files: $(LINT)/python.checked $(FORMATTED:%=$(LINT)/%.format) $(SCRIPTS:%=$(LINT)/%.shellcheck) \
	$(patsubst %,$(LINT)/%.warnings,$(filter-out tests/%,$(C_SOURCES))) \
	$(C_SOURCES:%=$(LINT)/%.tidy) $(patsubst %,$(LINT)/%.fortran,$(call files_named,*.f90))
	@echo 'Lint found nothing.'
endif

$(LINT)/%.format: % .clang-format
	@mkdir -p $(@D)
	$Qclang-format --dry-run --Werror $< && touch $@

$(LINT)/%.shellcheck: % tests/harness.sh
	@mkdir -p $(@D)
	$Qshellcheck --shell=bash --external-sources $(if $(filter tests/scenarios/%,$<),-e SC2154) $< && touch $@

PACKAGE_FILES := $(wildcard python/perfrt/*.py python/perfrt/*.pyi)
PYTHON_SCRIPTS := $(wildcard python/*.py tests/python/*.py docs/examples/*.py)

$(LINT)/python.checked: $(PACKAGE_FILES) $(PYTHON_SCRIPTS) tests/lint.mk
	$(call step,MYPY)
	$Q/usr/bin/python3 -m pyflakes $(filter %.py,$^)
	$Qmypy --strict --python-version 3.9 --cache-dir $(LINT)/mypy --no-error-summary \
		python/perfrt $(PYTHON_SCRIPTS) && touch $@

# gcc finds some faults only while it optimises.
$(LINT)/%.warnings: % Makefile tests/lint.mk
	@mkdir -p $(@D)
	$Qgcc $(LINT_FLAGS) $(LINT_WARNINGS) -fopenmp -O2 -MMD -MP -MT $@ -MF $@.d -S $< -o /dev/null
	$Qclang $(LINT_FLAGS) $(LINT_WARNINGS) -fopenmp -fsyntax-only $< && touch $@

$(LINT)/%.tidy: % .clang-tidy $(wildcard tests/.clang-tidy) tests/lint.mk
	$(call step,TIDY)
	$Qclang $(LINT_FLAGS) -MM -MP -MT $@ -MF $@.d $<
	$Qclang-tidy --quiet $< -- $(LINT_FLAGS) -fopenmp -fno-caret-diagnostics \
		-Xclang -analyzer-config -Xclang max-nodes=$(LINT_STEPS) && touch $@

$(LINT)/%.fortran: % tests/lint.mk
	@mkdir -p $(@D) $(LINT)/modules
	$Qgfortran -std=f2018 -Wall -Wextra -Werror -fimplicit-none -fopenmp -O2 -J$(LINT)/modules \
		-S $< -o /dev/null && touch $@

# Programs need the .mod files that checking the modules leaves.
$(patsubst %,$(LINT)/%.fortran,$(wildcard tests/*/*.f90 docs/*/*.f90)): \
	$(FORTRAN_SOURCES:%=$(LINT)/%.fortran)

.PHONY: lint lint-files format
