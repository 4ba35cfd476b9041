# Shipping: make install, uninstall, deb and static.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
# Holds the perf front, which must stay out of PATH unless the user puts it there.
FRONTDIR ?= $(PREFIX)/libexec/rec
MANDIR ?= $(PREFIX)/share/man
BASHDIR ?= $(PREFIX)/share/bash-completion/completions
ZSHDIR ?= $(PREFIX)/share/zsh/site-functions
# For a system where other programs have our names: added to the sections of the manual, and to the completed commands.
MAN_SUFFIX ?=
COMMAND_SUFFIX ?=

PAGES := $(basename $(notdir $(wildcard Documentation/*.md)))
COMMAND_PAGES := $(filter rec rep rec-% rep-%,$(PAGES))
TOPIC_PAGES := $(filter-out $(COMMAND_PAGES) README,$(PAGES))
MANUAL := $(COMMAND_PAGES:%=man1/%.1) $(TOPIC_PAGES:%=man7/rec-%.7)

.PHONY: man install uninstall static deb
man: $(addprefix $(BUILD)/man/,$(MANUAL))
static: $(BUILD)/rec-static

$(BUILD)/man/man1/%.1: Documentation/%.md scripts/make-man-page
	@mkdir -p $(@D)
	scripts/make-man-page $< $* 1 $(VERSION) >$@

$(BUILD)/man/man7/rec-%.7: Documentation/%.md scripts/make-man-page
	@mkdir -p $(@D)
	scripts/make-man-page $< rec-$* 7 $(VERSION) >$@

# sox has a rec too, and librep a rep.
is_foreign = { [ -e $(1) ] && ! grep -qs PERFILE2 $(1); }

install: all man
	@for program in "$(DESTDIR)$(BINDIR)"/re[cp]; do \
		if $(call is_foreign,"$$program"); then \
			echo "$$program belongs to another program: choose another PREFIX, or use make deb" >&2; exit 1; \
		fi; \
	done
	install -D -m 755 -t "$(DESTDIR)$(BINDIR)" $(BUILD)/rec $(BUILD)/rep
	install -D -m 755 -t "$(DESTDIR)$(FRONTDIR)" scripts/perf
	for program in rec rep; do \
		ln -sfr "$(DESTDIR)$(BINDIR)/$$program" "$(DESTDIR)$(FRONTDIR)/$$program" && \
		install -D -m 644 scripts/completions/rec.bash "$(DESTDIR)$(BASHDIR)/$${program}$(COMMAND_SUFFIX)" || exit; \
	done
	sed '1s/re[cp]/&$(COMMAND_SUFFIX)/g' scripts/completions/rec.zsh | \
		install -D -m 644 /dev/stdin "$(DESTDIR)$(ZSHDIR)/_rec$(COMMAND_SUFFIX)"
	for page in $(MANUAL); do \
		install -D -m 644 $(BUILD)/man/$$page "$(DESTDIR)$(MANDIR)/$${page}$(MAN_SUFFIX)" || exit; \
	done

uninstall:
	@for program in "$(DESTDIR)$(BINDIR)"/re[cp]; do \
		if $(call is_foreign,"$$program"); then \
			echo "$$program belongs to another program, so ours is not installed there" >&2; exit 1; \
		fi; \
	done
	for program in rec rep; do \
		rm -f "$(DESTDIR)$(BINDIR)/$$program" "$(DESTDIR)$(FRONTDIR)/$$program" \
			"$(DESTDIR)$(BASHDIR)/$${program}$(COMMAND_SUFFIX)"; \
	done
	rm -f "$(DESTDIR)$(FRONTDIR)/perf" "$(DESTDIR)$(ZSHDIR)/_rec$(COMMAND_SUFFIX)"
	for page in $(MANUAL); do rm -f "$(DESTDIR)$(MANDIR)/$${page}$(MAN_SUFFIX)"; done
	[ ! -d "$(DESTDIR)$(FRONTDIR)" ] || rmdir --ignore-fail-on-non-empty "$(DESTDIR)$(FRONTDIR)"

deb: all man
	MAKE="$(MAKE)" scripts/make-deb $(BUILD) $(VERSION)

# glibc warns of the user database, whose plain files still work, and of dlopen(), which rec never reaches.
# libcommon comes again for common/objects/libelf_static.c.
$(BUILD)/rec-static: $(REC_OBJECTS) $(BUILD)/libcommon.a
	$(LINK) -static -s -u pfm_initialize -o $@ $^ $(shell $(PKG_CONFIG) --static --libs $(REC_PACKAGES)) $(REC_LIBS) \
		$(BUILD)/libcommon.a
