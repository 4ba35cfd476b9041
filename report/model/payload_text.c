#include "report/model/payload_text.h"

#include "common/cli/text.h"
#include "common/trace/tracepoints.h"

/* The type, flags and pid, which no event's text shows. */
#define COMMON_FIELDS_SIZE 8

struct payload_text {
	struct tracepoints *tracepoints;
	struct sequence_table *texts;
	struct sequence_table values; /* the tracepoint or field, then its bytes */
	GPtrArray *value_texts;
	struct pair_table field_ids; /* (name, event) */
	GPtrArray *fields;
	GString *scratch;
};

struct payload_text *payload_text_create(struct stream *stream, struct sequence_table *texts)
{
	struct payload_text *payloads = g_new0(struct payload_text, 1);

	payloads->tracepoints =
		tracepoints_create(reader_header(stream_reader(stream)), stream_name_kernel_address, stream);
	payloads->texts = texts;
	payloads->value_texts = g_ptr_array_new();
	payloads->fields = g_ptr_array_new();
	payloads->scratch = g_string_new(NULL);
	return payloads;
}

void payload_text_destroy(struct payload_text *payloads)
{
	if (!payloads)
		return;
	tracepoints_destroy(payloads->tracepoints);
	sequence_table_deinit(&payloads->values);
	pair_table_deinit(&payloads->field_ids);
	g_ptr_array_unref(payloads->value_texts);
	g_ptr_array_unref(payloads->fields);
	g_string_free(payloads->scratch, TRUE);
	g_free(payloads);
}

/* The whole payload if @field is NULL. */
static const char *text_of(struct payload_text *payloads, struct tracepoint *tracepoint,
			   const struct tracepoint_field *field, struct span raw)
{
	size_t common = MIN(raw.size, COMMON_FIELDS_SIZE);
	struct span bytes = field ? tracepoint_field_bytes(tracepoint, field, raw)
				  : (struct span){ raw.bytes + common, raw.size - common };
	const void *owner = field ? (const void *)field : tracepoint;
	GString *scratch = g_string_truncate(payloads->scratch, 0);

	text_bytes(scratch, &owner, sizeof(owner));
	text_bytes(scratch, bytes.bytes, bytes.size);

	uint32_t id = sequence_table_intern(&payloads->values, scratch->str, scratch->len);

	if (id == payloads->value_texts->len) {
		g_string_truncate(scratch, 0);
		if (field)
			tracepoint_print_field(tracepoint, field, raw, scratch);
		else
			tracepoint_print(tracepoint, raw, scratch);
		g_ptr_array_add(payloads->value_texts,
				(char *)sequence_table_text(payloads->texts, scratch->str, scratch->len));
	}
	return payloads->value_texts->pdata[id];
}

const char *payload_text_whole(struct payload_text *payloads, const struct sample *sample)
{
	struct tracepoint *tracepoint =
		sample->raw.size ? tracepoints_find(payloads->tracepoints, sample->event) : NULL;

	return tracepoint ? text_of(payloads, tracepoint, NULL, sample->raw)
			  : sequence_table_text(payloads->texts, "", 0);
}

static const struct tracepoint_field *find_field(const struct tracepoint *tracepoint, const char *name)
{
	const char *dot = strrchr(name, '.');
	g_autofree char *event = g_strndup(name, dot ? dot - name : 0);

	if (!tracepoint || !strstr(tracepoint_name(tracepoint), event))
		return NULL;
	return tracepoint_find_field(tracepoint, dot ? dot + 1 : name);
}

const char *payload_text_field(struct payload_text *payloads, const struct sample *sample, const char *name)
{
	struct tracepoint *tracepoint = tracepoints_find(payloads->tracepoints, sample->event);
	uint32_t id = pair_table_intern(&payloads->field_ids, (uintptr_t)name, sample->event->index);

	if (id == payloads->fields->len)
		g_ptr_array_add(payloads->fields, (void *)find_field(tracepoint, name));

	const struct tracepoint_field *field = payloads->fields->pdata[id];

	return field ? text_of(payloads, tracepoint, field, sample->raw) : sequence_table_text(payloads->texts, "", 0);
}

bool payload_field_exists(const struct header *header, const char *name)
{
	OWNED(tracepoints) tracepoints = tracepoints_create(header, NULL, NULL);

	for (size_t i = 0; i < header->events->len; i++)
		if (find_field(tracepoints_find(tracepoints, header_event(header, i)), name))
			return true;
	return false;
}
