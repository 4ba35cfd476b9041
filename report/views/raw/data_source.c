#include "report/views/raw/data_source.h"

#include "common/cli/text.h"

#include <linux/perf_event.h>
#include <stdbool.h>

/* In each part that is a set of bits, the lowest means "not available". */
#define NOT_AVAILABLE 1U
#define HIT 2U
#define MISS 4U

static unsigned part(uint64_t source, unsigned shift, unsigned bits)
{
	return source >> shift & ((1U << bits) - 1);
}

/* The names of the bits that are set; NULL names are passed over. False if there was none. */
static bool list_bits(GString *out, unsigned bits, const char *const *names, size_t count, const char *separator)
{
	size_t start = out->len;

	for (size_t bit = 0; bit < count; bit++) {
		if (!(bits >> bit & 1) || !names[bit])
			continue;
		if (out->len > start)
			text_string(out, separator);
		text_string(out, names[bit]);
	}
	return out->len > start;
}

static void append_outcome(GString *out, unsigned bits)
{
	text_string(out, bits & HIT ? " hit" : bits & MISS ? " miss" : "");
}

static void data_source_operation(GString *out, uint64_t source)
{
	static const char *const names[] = { "N/A", "LOAD", "STORE", "PFETCH", "EXEC" };
	unsigned bits = part(source, PERF_MEM_OP_SHIFT, 5);

	text_string(out, bits ? names[__builtin_ctz(bits)] : "No");
}

static bool describe_numbered_level(GString *out, uint64_t source)
{
	static const char *const levels[16] = {
		NULL,  "L1",  "L2",	   "L3",      "L4",  "L2 MHB", "Memory-side Cache", "L0", "Uncached",
		"CXL", "I/O", "Any cache", "LFB/MAB", "RAM", "PMEM"
	};
	static const char *const hops[8] = {
		"", "core, same node ", "node, same socket ", "socket, same board ", "board ", "", "", ""
	};
	const char *level = levels[part(source, PERF_MEM_LVLNUM_SHIFT, 4)];

	if (!level)
		return false;
	text_string(out, part(source, PERF_MEM_REMOTE_SHIFT, 1) ? "Remote " : "");
	text_string(out, hops[part(source, PERF_MEM_HOPS_SHIFT, 3)]);
	text_string(out, level);
	return true;
}

void data_source_level(GString *out, uint64_t source)
{
	static const char *const names[] = {
		NULL,
		NULL,
		NULL,
		"L1",
		"LFB/MAB",
		"L2",
		"L3",
		"Local RAM",
		"Remote RAM (1 hop)",
		"Remote RAM (2 hops)",
		"Remote Cache (1 hop)",
		"Remote Cache (2 hops)",
		"I/O",
		"Uncached",
	};
	unsigned bits = part(source, PERF_MEM_LVL_SHIFT, 14);

	if (describe_numbered_level(out, source) || list_bits(out, bits, names, G_N_ELEMENTS(names), " or "))
		text_string(out, bits & HIT ? " hit" : bits & MISS ? " miss" : " N/A");
	else
		text_string(out, "N/A");
}

void data_source_snoop(GString *out, uint64_t source)
{
	static const char *const names[] = { "N/A", "None", "Hit", "Miss", "HitM", "Fwd", "Peer" };
	unsigned bits = part(source, PERF_MEM_SNOOP_SHIFT, 5) | part(source, PERF_MEM_SNOOPX_SHIFT, 2) << 5;

	if (!list_bits(out, bits, names, G_N_ELEMENTS(names), " or "))
		text_string(out, "N/A");
}

void data_source_tlb(GString *out, uint64_t source)
{
	static const char *const names[] = { "N/A", NULL, NULL, "L1", "L2", "Walker", "Fault" };
	unsigned bits = part(source, PERF_MEM_TLB_SHIFT, 7);

	if (!list_bits(out, bits, names, G_N_ELEMENTS(names), " or "))
		text_string(out, "N/A");
	append_outcome(out, bits);
}

void data_source_lock(GString *out, uint64_t source)
{
	unsigned bits = part(source, PERF_MEM_LOCK_SHIFT, 2);

	text_string(out, bits & NOT_AVAILABLE ? "N/A" : bits ? "Yes" : "No");
}

void data_source_block(GString *out, uint64_t source)
{
	static const char *const names[] = { NULL, " Data", " Addr" };
	unsigned bits = part(source, PERF_MEM_BLK_SHIFT, 3);

	if (bits & NOT_AVAILABLE || !list_bits(out, bits, names, G_N_ELEMENTS(names), ""))
		text_string(out, " N/A");
}

void data_source_describe(GString *out, uint64_t source)
{
	text_string(out, "|OP ");
	data_source_operation(out, source);
	text_string(out, "|LVL ");
	data_source_level(out, source);
	text_string(out, "|SNP ");
	data_source_snoop(out, source);
	text_string(out, "|TLB ");
	data_source_tlb(out, source);
	text_string(out, "|LCK ");
	data_source_lock(out, source);
	text_string(out, "|BLK ");
	data_source_block(out, source);
}

void page_size_describe(GString *out, uint64_t bytes)
{
	const char *unit = "BKMG";

	if (!bytes) {
		text_string(out, "N/A");
		return;
	}
	for (; bytes >= 1024 && unit[1]; unit++)
		bytes /= 1024;
	text_unsigned(out, bytes, 0);
	text_char(out, *unit);
}
