/* The records that describe a recording. A pipe has these where a file has its header. */
#pragma once

#include "format/record.h"

struct preamble {
	struct header *header;
	GByteArray *parts[FEATURE_COUNT]; /* of features that arrive in several records */
	GByteArray *split;		  /* a long record of simpleperf's, so far */
	bool features_follow;
};

void preamble_deinit(struct preamble *preamble);

/** Whether a record of @type can change the header. */
bool preamble_has_type(uint32_t type);

/** Apply @record, which spans @extent bytes with its payload, to the header. False if it is damaged. */
bool preamble_apply(struct preamble *preamble, const struct record *record, size_t extent);

/** Put the build ids that have arrived one by one into the header. */
void preamble_settle(struct preamble *preamble);

/** Append the records for one feature, if a pipe can carry it. */
void preamble_put_feature(GByteArray *out, const struct header *header, enum feature feature, GBytes *bytes);

/** Append the records for the events. False if one has more ids than fit a record. */
bool preamble_put_events(GByteArray *out, const struct header *header);
