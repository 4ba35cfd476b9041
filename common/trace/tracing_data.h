/* Finds the texts within FEATURE_TRACING_DATA, without parsing them. Spans are borrowed from the feature. */
#pragma once

#include "format/cursor.h"

struct format_text {
	uint64_t id;
	const char *system;
	struct span text;
};

struct tracing_data {
	bool big_endian;
	uint8_t long_size;
	GArray *formats;	    /* struct format_text, by rising id */
	struct span printk_formats; /* the kernel's constant strings, by address */
};

/** Keeps what precedes any damage. */
void tracing_data_init(struct tracing_data *data, GBytes *feature);
void tracing_data_deinit(struct tracing_data *data);

/** NULL if there is none. */
const struct format_text *tracing_data_find(const struct tracing_data *data, uint64_t id);
