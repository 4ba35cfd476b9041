/* The BTF that a recording keeps for the payloads of bpf-output events. */
#pragma once

#include "record/events/list.h"

struct btf;

/** The id of the struct, union or typedef @name if @btf, which may be NULL, defines it; else 0. */
uint32_t payload_type_find(const struct btf *btf, const char *name);

/** Set FEATURE_PAYLOAD_TYPES if an event has /type=NAME/. The list's programs are asked first, then the kernel. */
bool payload_types_describe(const struct event_list *list, struct header *header, GError **error);
