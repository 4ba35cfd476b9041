/* Tracepoint payloads and their fields as interned text. Each distinct value is formatted once. */
#pragma once

#include "report/model/intern.h"
#include "report/model/stream.h"

struct payload_text;

/** The texts go into @texts. Both arguments must outlive it. */
struct payload_text *payload_text_create(struct stream *stream, struct sequence_table *texts);
void payload_text_destroy(struct payload_text *payloads);

/** "" for a sample of another kind of event. */
const char *payload_text_whole(struct payload_text *payloads, const struct sample *sample);

/** @name is "FIELD", "EVENT.FIELD" or "SYSTEM:EVENT.FIELD". "" for an event without that field. */
const char *payload_text_field(struct payload_text *payloads, const struct sample *sample, const char *name);

/** Whether an event of @header has the field @name. */
bool payload_field_exists(const struct header *header, const char *name);
