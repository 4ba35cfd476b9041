/* Records other than samples, in perf's words. */
#pragma once

#include "format/record.h"

/** perf's name for a type of record, or "UNKNOWN". */
static inline const char *record_type_label(uint32_t type)
{
	return record_type_name(type) ?: "UNKNOWN";
}

/** Append "PERF_RECORD_NAME" and the fields of a record that is no sample, escaped, ending with a newline. */
void record_describe(GString *out, const struct record *record);
