/* Tracepoint payloads and their fields as interned text. Each distinct value is formatted once. */
#pragma once

#include "report/model/intern.h"
#include "report/model/stream.h"

struct payload_text;

/** The texts go into @texts. It and @stream must outlive it. With @is_raw, formats are not used. */
struct payload_text *payload_text_create(struct stream *stream, struct sequence_table *texts, bool is_raw);
void payload_text_destroy(struct payload_text *payloads);

/** @name is "FIELD", "EVENT.FIELD" or "SYSTEM:EVENT.FIELD", or NULL for the whole payload. "" if the event has none. */
const char *payload_text_of(struct payload_text *payloads, const struct sample *sample, const char *name);

/** The names, interned, that @name stands for in @header: itself, every field for "*" or "EVENT.*", or none. */
GPtrArray *payload_fields_named(const struct header *header, const char *name);
