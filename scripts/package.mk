# Installing and packaging: install, uninstall, dist, deb, portable and wheel.

.PHONY: install uninstall dist deb portable wheel

RELEASE := $(shell sed -n 's/^.define RELEASE "\(.*\)"/\1/p' bench/support/version.h)
TARGET   = $(DESTDIR)$(PREFIX)
SHIPPED  = README.md $(shell find docs configs/suites $(wildcard scripts/scheduled) -type f)

# The program prints these from its own tables. TEST_RUNNER lets an emulator run a cross build.
$(BUILD)/fp16bench.1: $(PROGRAM)
	$(TEST_RUNNER) $< --man > $@

$(BUILD)/fp16bench.bash: $(PROGRAM)
	$(TEST_RUNNER) $< --completion > $@

install: $(PROGRAM) $(BUILD)/fp16bench.1 $(BUILD)/fp16bench.bash
	install -D -m 755 $(PROGRAM) "$(TARGET)/bin/fp16bench"
	install -D -m 644 $(BUILD)/fp16bench.1 "$(TARGET)/share/man/man1/fp16bench.1"
	install -D -m 644 $(BUILD)/fp16bench.bash "$(TARGET)/share/bash-completion/completions/fp16bench"
	@for file in $(SHIPPED); do \
	    test -x $$file && mode=755 || mode=644; \
	    install -D -m $$mode $$file "$(TARGET)/share/doc/fp16bench/$$file" || exit; \
	done

uninstall:
	rm -f "$(TARGET)/bin/fp16bench" "$(TARGET)/share/man/man1/fp16bench.1" \
	    "$(TARGET)/share/bash-completion/completions/fp16bench"
	rm -rf "$(TARGET)/share/doc/fp16bench"

dist:
	@test -e .git || { echo "make dist: this is not a git checkout" >&2; exit 1; }
	@git diff --quiet HEAD || echo "make dist: uncommitted changes are left out" >&2
	@mkdir -p $(BUILD)
	git archive --prefix fp16bench-$(RELEASE)/ --output $(BUILD)/fp16bench-$(RELEASE).tar.gz HEAD
	@echo $(BUILD)/fp16bench-$(RELEASE).tar.gz

deb:
	@MAKEFLAGS= scripts/make-deb "$(BUILD)"

portable:
	@MAKEFLAGS= scripts/make-portable "$(BUILD)"

wheel:
	@scripts/setup --wheel
	@FP16BENCH_PORTABLE=$$(MAKEFLAGS= scripts/make-portable "$(BUILD)") && export FP16BENCH_PORTABLE && \
	    scripts/with-deps python3 -m pip wheel --quiet --no-deps --wheel-dir "$(BUILD)" . >&2
	@echo $(BUILD)/fp16bench-$(RELEASE)-py3-none-manylinux_2_17_$$(uname -m).whl
