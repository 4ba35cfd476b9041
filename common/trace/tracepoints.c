#include "common/trace/tracepoints.h"

#include "common/cli/escape.h"
#include "common/cli/text.h"
#include "common/trace/print_format.h"

struct tracepoint_field {
	const struct tep_format_field *described;
	char *name; /* escaped */
};

struct tracepoint {
	char *name;
	bool swapped, names_functions;
	struct traceevent *library;
	struct print_format *format; /* NULL if only the fields can be shown */
	GArray *fields;		     /* its own, then the common ones */
	size_t own_field_count;
};

struct known_event {
	const struct event *event;
	struct tracepoint *tracepoint;
};

struct tracepoints {
	const struct header *header;
	kernel_namer *namer;
	void *namer_data;
	GBytes *feature; /* held, since a pipe may replace the header's */
	struct tracing_data data;
	GArray *known; /* struct known_event, by the event's index */
};

static void field_clear(void *field)
{
	g_free(((struct tracepoint_field *)field)->name);
}

static void add_fields(GArray *fields, const struct tep_format_field *described)
{
	for (; described; described = described->next) {
		struct tracepoint_field field = { described, escape_name(described->name) };

		g_array_append_val(fields, field);
	}
}

static struct tracepoint *tracepoint_create(struct tracepoints *tracepoints, uint64_t id)
{
	const struct format_text *text = tracing_data_find(&tracepoints->data, id);
	struct traceevent *library =
		text ? traceevent_create(&tracepoints->data, text, tracepoints->namer, tracepoints->namer_data) : NULL;

	if (!library)
		return NULL;

	struct tracepoint *tracepoint = g_new0(struct tracepoint, 1);
	const struct tep_event *event = traceevent_event(library);
	g_autofree char *name = g_strdup_printf("%s:%s", text->system, event->name);

	tracepoint->name = escape_name(name);
	tracepoint->swapped = tracepoints->data.big_endian != (G_BYTE_ORDER == G_BIG_ENDIAN);
	tracepoint->names_functions =
		g_regex_match_simple("%[^%\\s]*p[SsFf]", traceevent_print_format(library), G_REGEX_RAW, 0);
	tracepoint->library = library;
	tracepoint->format = print_format_create(library, tracepoint->swapped);
	tracepoint->fields = g_array_new(FALSE, FALSE, sizeof(struct tracepoint_field));
	g_array_set_clear_func(tracepoint->fields, field_clear);
	add_fields(tracepoint->fields, event->format.fields);
	tracepoint->own_field_count = tracepoint->fields->len;
	add_fields(tracepoint->fields, event->format.common_fields);
	return tracepoint;
}

static void known_event_clear(void *known)
{
	struct tracepoint *tracepoint = ((struct known_event *)known)->tracepoint;

	if (!tracepoint)
		return;
	g_array_unref(tracepoint->fields);
	print_format_destroy(tracepoint->format);
	traceevent_destroy(tracepoint->library);
	g_free(tracepoint->name);
	g_free(tracepoint);
}

struct tracepoints *tracepoints_create(const struct header *header, kernel_namer *namer, void *namer_data)
{
	struct tracepoints *tracepoints = g_new(struct tracepoints, 1);

	*tracepoints = (struct tracepoints){ header, namer, namer_data };
	tracepoints->known = g_array_new(FALSE, TRUE, sizeof(struct known_event));
	g_array_set_clear_func(tracepoints->known, known_event_clear);
	return tracepoints;
}

void tracepoints_destroy(struct tracepoints *tracepoints)
{
	if (!tracepoints)
		return;
	g_array_unref(tracepoints->known);
	tracing_data_deinit(&tracepoints->data);
	g_bytes_unref(tracepoints->feature);
	g_free(tracepoints);
}

struct tracepoint *tracepoints_find(struct tracepoints *tracepoints, const struct event *event)
{
	GBytes *feature = tracepoints->header->features[FEATURE_TRACING_DATA];

	if (event->attr.type != PERF_TYPE_TRACEPOINT || !feature)
		return NULL;
	if (!tracepoints->feature) {
		tracepoints->feature = g_bytes_ref(feature);
		tracing_data_init(&tracepoints->data, feature);
	}
	if (event->index >= tracepoints->known->len)
		g_array_set_size(tracepoints->known, event->index + 1);

	struct known_event *known = &g_array_index(tracepoints->known, struct known_event, event->index);

	if (!known->event)
		*known = (struct known_event){ event, tracepoint_create(tracepoints, event->attr.config) };
	return known->tracepoint;
}

char *tracepoints_event_name(struct tracepoints *tracepoints, const struct event *event)
{
	g_autofree char *unnamed = event_default_name(&event->attr);
	const struct tracepoint *tracepoint =
		g_str_equal(event->name, unnamed) ? tracepoints_find(tracepoints, event) : NULL;

	return tracepoint ? g_strdup(tracepoint_name(tracepoint)) : escape_name(event->name);
}

const char *tracepoint_name(const struct tracepoint *tracepoint)
{
	return tracepoint->name;
}

void tracepoint_print(struct tracepoint *tracepoint, struct span raw, GString *out)
{
	if (tracepoint->format) {
		print_format_print(tracepoint->format, raw, out);
		return;
	}
	text_string(out, "[FAILED TO PARSE]");
	tracepoint_print_raw(tracepoint, NULL, raw, out);
}

void tracepoint_print_raw(struct tracepoint *tracepoint, const struct tracepoint_field *only, struct span raw,
			  GString *out)
{
	if (only) {
		traceevent_print_field(tracepoint->library, only->described, raw, out);
		return;
	}
	for (size_t i = 0; i < tracepoint->own_field_count; i++) {
		const struct tracepoint_field *field = tracepoint_field_at(tracepoint, i);

		text_char(out, ' ');
		text_string(out, field->name);
		text_char(out, '=');
		traceevent_print_field(tracepoint->library, field->described, raw, out);
	}
}

bool tracepoint_names_functions(const struct tracepoint *tracepoint)
{
	return tracepoint->names_functions;
}

size_t tracepoint_field_count(const struct tracepoint *tracepoint)
{
	return tracepoint->own_field_count;
}

const struct tracepoint_field *tracepoint_field_at(const struct tracepoint *tracepoint, size_t index)
{
	return &g_array_index(tracepoint->fields, struct tracepoint_field, index);
}

const struct tracepoint_field *tracepoint_find_field(const struct tracepoint *tracepoint, const char *name)
{
	for (size_t i = 0; i < tracepoint->fields->len; i++)
		if (g_str_equal(tracepoint_field_at(tracepoint, i)->name, name))
			return tracepoint_field_at(tracepoint, i);
	return NULL;
}

const char *tracepoint_field_name(const struct tracepoint_field *field)
{
	return field->name;
}

struct span tracepoint_field_bytes(const struct tracepoint *tracepoint, const struct tracepoint_field *field,
				   struct span raw)
{
	return field_bytes(field->described, raw, tracepoint->swapped);
}

void tracepoint_print_field(struct tracepoint *tracepoint, const struct tracepoint_field *field, struct span raw,
			    GString *out)
{
	if (!tracepoint->format || !print_format_print_value(tracepoint->format, field->name, raw, out))
		traceevent_print_field(tracepoint->library, field->described, raw, out);
}
