#include "report/model/payload_text.h"

#include "common/trace/tracepoints.h"

/* The type, flags and pid, which no event's text shows. */
#define COMMON_FIELDS_SIZE 8

/* The distinct values of one field of one event, or of its whole payload. */
struct values {
	struct tracepoint *tracepoint;	      /* NULL if the event has no such text */
	const struct tracepoint_field *field; /* NULL for the whole payload */
	struct sequence_table bytes;
	GPtrArray *texts; /* by the id of the bytes */
};

struct payload_text {
	struct tracepoints *tracepoints;
	struct sequence_table *texts;
	struct pair_table value_ids; /* (field name, event) */
	GArray *values;
	GString *scratch;
	bool is_raw;
};

static void values_clear(void *pointer)
{
	struct values *values = pointer;

	sequence_table_deinit(&values->bytes);
	g_ptr_array_unref(values->texts);
}

struct payload_text *payload_text_create(struct stream *stream, struct sequence_table *texts, bool is_raw)
{
	struct payload_text *payloads = g_new0(struct payload_text, 1);

	payloads->tracepoints =
		tracepoints_create(reader_header(stream_reader(stream)), stream_name_kernel_address, stream);
	payloads->texts = texts;
	payloads->is_raw = is_raw;
	payloads->values = g_array_new(FALSE, FALSE, sizeof(struct values));
	g_array_set_clear_func(payloads->values, values_clear);
	payloads->scratch = g_string_new(NULL);
	return payloads;
}

void payload_text_destroy(struct payload_text *payloads)
{
	if (!payloads)
		return;
	g_array_unref(payloads->values);
	pair_table_deinit(&payloads->value_ids);
	tracepoints_destroy(payloads->tracepoints);
	g_string_free(payloads->scratch, TRUE);
	g_free(payloads);
}

static const struct tracepoint_field *find_field(const struct tracepoint *tracepoint, const char *name)
{
	const char *dot = strrchr(name, '.');
	g_autofree char *event = g_strndup(name, dot ? dot - name : 0);

	if (!tracepoint || !strstr(tracepoint_name(tracepoint), event))
		return NULL;
	return tracepoint_find_field(tracepoint, dot ? dot + 1 : name);
}

static struct values *values_of(struct payload_text *payloads, const struct event *event, const char *name)
{
	uint32_t id = pair_table_intern(&payloads->value_ids, (uintptr_t)name, event->index);

	if (G_UNLIKELY(id == payloads->values->len)) {
		struct tracepoint *tracepoint = tracepoints_find(payloads->tracepoints, event);
		const struct tracepoint_field *field = name ? find_field(tracepoint, name) : NULL;
		struct values values = { name && !field ? NULL : tracepoint, field, .texts = g_ptr_array_new() };

		g_array_append_val(payloads->values, values);
	}
	return &g_array_index(payloads->values, struct values, id);
}

static const char *print(struct payload_text *payloads, const struct values *values, struct span raw)
{
	GString *text = g_string_truncate(payloads->scratch, 0);

	if (payloads->is_raw)
		tracepoint_print_raw(values->tracepoint, values->field, raw, text);
	else if (values->field)
		tracepoint_print_field(values->tracepoint, values->field, raw, text);
	else
		tracepoint_print(values->tracepoint, raw, text);
	return sequence_table_text(payloads->texts, text->str, text->len);
}

const char *payload_text_of(struct payload_text *payloads, const struct sample *sample, const char *name)
{
	struct values *values = values_of(payloads, sample->event, name);
	struct span raw = sample->raw;

	if (!values->tracepoint || !raw.size)
		return sequence_table_text(payloads->texts, "", 0);

	size_t common = MIN(raw.size, COMMON_FIELDS_SIZE);
	struct span bytes = values->field ? tracepoint_field_bytes(values->tracepoint, values->field, raw)
					  : (struct span){ raw.bytes + common, raw.size - common };
	uint32_t id = sequence_table_intern(&values->bytes, bytes.bytes, bytes.size);

	if (id == values->texts->len)
		g_ptr_array_add(values->texts, (char *)print(payloads, values, raw));
	return values->texts->pdata[id];
}

GPtrArray *payload_fields_named(const struct header *header, const char *name)
{
	OWNED(tracepoints) tracepoints = tracepoints_create(header, NULL, NULL);
	bool all = strcmp(name, "*") == 0 || g_str_has_suffix(name, ".*");
	GPtrArray *names = g_ptr_array_new();

	for (size_t i = 0; i < header->events->len; i++) {
		const struct tracepoint *tracepoint = tracepoints_find(tracepoints, header_event(header, i));
		size_t count = !tracepoint ? 0 : all ? tracepoint_field_count(tracepoint) : 1;

		for (size_t field = 0; field < count; field++) {
			g_autofree char *candidate = g_strdup_printf(
				"%.*s%s", (int)strlen(name) - all, name,
				all ? tracepoint_field_name(tracepoint_field_at(tracepoint, field)) : "");

			if (find_field(tracepoint, candidate))
				g_ptr_array_add(names, (char *)g_intern_string(candidate));
		}
	}
	return names;
}
