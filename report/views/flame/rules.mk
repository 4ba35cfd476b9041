GENERATED += $(BUILD)/generated/flame_page.h

FLAME_PAGE := report/views/flame/page
FLAME_SCRIPTS := $(addprefix $(FLAME_PAGE)/,profile.js boxes.js canvas.js graph.js strip.js main.js)

# The page with its style sheet and scripts in place of their marks, as the characters of a C array.
$(BUILD)/generated/flame_page.h: $(FLAME_PAGE)/page.html $(FLAME_PAGE)/page.css $(FLAME_SCRIPTS)
	@mkdir -p $(@D)
	sed -e '/@STYLE@/{r $(FLAME_PAGE)/page.css' -e 'd}' \
		-e '/@SCRIPTS@/{' $(patsubst %,-e 'r %',$(FLAME_SCRIPTS)) -e 'd}' $< | \
		od -An -v -tx1 | sed "s/ \(..\)/'\\\\x\1',/g" >$@
