/*
 * The two files in which runtimes name their code: perf-PID.map and jitdump. Both grow while they are read, so each
 * parser takes the bytes that have come and returns how many it is done with.
 */
#pragma once

#include "common/symbols/jit_code.h"

/** Lines of "START SIZE NAME"; others are skipped. @at_end also takes a last line that has no newline yet. */
size_t perf_map_parse(struct jit_codes *codes, struct span bytes, bool at_end);

/** All zero is the start of a file. */
struct jitdump_parser {
	bool started, rejected;
	bool swapped;
	bool foreign_clock; /* its times are ticks of the processor, which no sample's can be compared with */
	uint32_t elf_machine;
	uint64_t last_time;
	uint64_t offset; /* in the file, of the next record */
	/* What the records before a load have said of it. */
	struct span eh_frame;
	GBytes *debug_info;
};

void jitdump_parser_deinit(struct jitdump_parser *parser);
size_t jitdump_parse(struct jitdump_parser *parser, struct jit_codes *codes, struct span bytes);
