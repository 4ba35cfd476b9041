/* The requests to a worker that parses binaries: for unwind rules, and for the names of what was hit. */
#pragma once

#include "common/symbols/embedded_writer.h"

/** MESSAGE_RULE. */
struct rule_request {
	uint64_t object_id, offset, time;
};

/** MESSAGE_NAME, followed by the hits; and MESSAGE_PREPARE. */
struct name_request {
	uint32_t object_id;
	uint32_t detail;
};
