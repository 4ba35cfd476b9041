/* A recording in the other byte order cannot be written anew. It is repaired as it lies: cut, and its header set. */
#pragma once

#include "report/model/inputs.h"

/** Write the whole records of @input, which @reader has just opened, to @fd. */
bool foreign_repair(const struct input *input, struct reader *reader, int fd, uint64_t *samples, GError **error);
