/* The payloads of the feature sections that both programs need. The writer makes those that describe events. */
#pragma once

#include "format/build_id.h"
#include "format/header.h"

/** A length, then padded text: the string of every feature. Borrowed from the payload. */
const char *feature_read_string(struct cursor *payload);
void feature_put_string(GByteArray *payload, const char *text);

/** A count, then strings. */
GStrv feature_read_strings(struct cursor *payload);
void feature_put_strings(GByteArray *payload, const char *const *texts);

/** The text of a feature that is one string (host name, release, version, architecture, CPU), or NULL. */
const char *header_string(const struct header *header, enum feature feature);
void header_set_string(struct header *header, enum feature feature, const char *text);

struct build_id_entry {
	enum cpu_mode mode;
	uint32_t pid; /* NO_ID on the host */
	struct build_id id;
	const char *path;
};

/** Step through FEATURE_BUILD_ID. False at the end, or at a damaged entry. */
bool feature_read_build_id(struct cursor *payload, struct build_id_entry *entry);
void feature_put_build_id(GByteArray *payload, const struct build_id_entry *entry);

/** The recorded machine's ELF e_machine; the host's if the recording does not say. */
uint16_t header_elf_machine(const struct header *header);

/** Name and group the events from the features that describe them. */
void header_apply_event_features(struct header *header);
GBytes *feature_make_event_desc(const struct header *header);
/** NULL if no event is in a group. */
GBytes *feature_make_group_desc(const struct header *header);

/** The one attr size of a file: the shortest that holds all of its events. */
uint32_t header_attr_size(const struct header *header);
void feature_put_attr(GByteArray *out, const struct event *event, uint32_t size);

/** The wall-clock time at one instant of the samples' clock. */
struct clock_reference {
	uint32_t clock_id;
	uint64_t wall_ns, sample_ns;
};

/** False if the recording has none; what is missing reads as 0. */
bool header_clock_reference(const struct header *header, struct clock_reference *reference);
