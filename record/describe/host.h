/* The feature sections that describe this machine and this run. */
#pragma once

#include "format/header.h"

/** @header has its events already. */
void describe_host(struct header *header, char *const *command_line);
