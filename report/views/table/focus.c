#include "report/views/table/focus.h"

enum trait {
	IS_NAMED = 1,
	IS_PARENT = 2,
	IS_LEAF = 4
};

struct focus {
	const struct focus_opts *opts;
	const struct labels *labels;
	uint8_t *traits; /* by label */
	GArray *frames;
};

static GRegex *compile(const char *pattern, GError **error)
{
	return pattern ? g_regex_new(pattern, G_REGEX_RAW, 0, error) : NULL;
}

bool focus_parse_pattern(void *target, const char *value, GError **error)
{
	g_autoptr(GRegex) regex = compile(value, error);

	return regex && cli_string(target, value, error);
}

static bool matches(const GRegex *regex, struct labels *labels, label_id id)
{
	return regex && g_regex_match(regex, labels_name(labels, id), 0, NULL);
}

struct focus *focus_create(const struct focus_opts *opts, struct labels *labels)
{
	if (!opts->parents && !opts->leaves && !opts->only_named)
		return NULL;

	g_autoptr(GRegex) parents = compile(opts->parents, NULL), leaves = compile(opts->leaves, NULL);
	struct focus focus = { opts, labels, g_new0(uint8_t, labels_count(labels)),
			       g_array_new(FALSE, FALSE, sizeof(location_id)) };

	for (label_id id = 0; id < labels_count(labels); id++)
		if (labels_at(labels, id)->function)
			focus.traits[id] = IS_NAMED | matches(parents, labels, id) * IS_PARENT |
					   matches(leaves, labels, id) * IS_LEAF;
	return g_memdup2(&focus, sizeof(focus));
}

void focus_destroy(struct focus *focus)
{
	if (!focus)
		return;
	g_free(focus->traits);
	g_array_unref(focus->frames);
	g_free(focus);
}

enum focus_verdict focus_apply(struct focus *focus, struct focused *focused)
{
	if (focus->opts->only_named && !focus->traits[labels_real(focus->labels, focused->ip)])
		return FOCUS_DROPPED;
	g_array_set_size(focus->frames, 0);
	for (uint32_t i = 0; i < focused->stack.depth; i++) {
		location_id frame = focused->stack.frames[i];
		label_id function = labels_real(focus->labels, frame);
		uint8_t traits = focus->traits[function];

		if (traits & IS_PARENT && focused->parent == NO_ID)
			focused->parent = function;
		if (traits & IS_LEAF) {
			focused->ip = frame;
			g_array_set_size(focus->frames, 0);
		}
		if (traits || !focus->opts->only_named)
			g_array_append_val(focus->frames, frame);
	}
	focused->stack.frames = (const location_id *)focus->frames->data;
	focused->stack.depth = focus->frames->len;
	return focus->opts->only_with_parent && focused->parent == NO_ID ? FOCUS_HIDDEN : FOCUS_SHOWN;
}
