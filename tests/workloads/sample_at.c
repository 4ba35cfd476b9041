/*
 * Writes a recording, in pipe form, with one sample at each place given. Periods fall, so a report keeps their order.
 *
 *	sample_at /PATH BUILD_ID FILE_OFFSET...		in a mapping of that file
 *	sample_at NAME BUILD_ID START ADDRESS...	in the kernel's mapping of that name
 *
 * Numbers are in hex. BUILD_ID is "-" for none.
 */
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define RECORD_HEADER_ATTR 64
#define PID 77
#define USER_START 0x10000000

static void put_attr(void)
{
	struct {
		struct perf_event_header header;
		struct perf_event_attr attr;
	} record = { .header = { RECORD_HEADER_ATTR, 0, sizeof(record.header) + PERF_ATTR_SIZE_VER0 },
		     .attr = { .type = PERF_TYPE_SOFTWARE,
			       .size = PERF_ATTR_SIZE_VER0,
			       .sample_period = 1,
			       .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_PERIOD |
					      PERF_SAMPLE_CALLCHAIN } };

	fwrite(&record, record.header.size, 1, stdout);
}

static void put_mapping(uint16_t mode, const char *path, const char *build_id, uint64_t start)
{
	bool is_kernel = mode == PERF_RECORD_MISC_KERNEL;
	struct {
		struct perf_event_header header;
		uint32_t pid, tid;
		uint64_t start, size, file_offset;
		uint8_t id_size, reserved[3], id[20];
		uint32_t protection, flags;
		char path[1024];
	} record = { .header = { PERF_RECORD_MMAP2, mode, sizeof(record) },
		     .pid = is_kernel ? UINT32_MAX : PID,
		     .tid = is_kernel ? 0 : PID,
		     .start = start,
		     .size = 0x10000000,
		     .file_offset = is_kernel ? start : 0,
		     .protection = PROT_READ | PROT_EXEC,
		     .flags = MAP_PRIVATE };

	for (; strlen(build_id) >= 2 && record.id_size < sizeof(record.id); build_id += 2) {
		record.id[record.id_size++] = strtoul((char[]){ build_id[0], build_id[1], '\0' }, NULL, 16);
		record.header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
	}
	snprintf(record.path, sizeof(record.path), "%s", path);
	fwrite(&record, sizeof(record), 1, stdout);
}

static void put_sample(uint16_t mode, uint64_t ip, uint64_t period)
{
	uint64_t context = mode == PERF_RECORD_MISC_KERNEL ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;
	struct {
		struct perf_event_header header;
		uint64_t ip;
		uint32_t pid, tid;
		uint64_t period, depth, chain[2];
	} record = { { PERF_RECORD_SAMPLE, mode, sizeof(record) }, ip, PID, PID, period, 2, { context, ip } };

	fwrite(&record, sizeof(record), 1, stdout);
}

int main(int argc, char **argv)
{
	const uint64_t file_header[2] = { UINT64_C(0x32454c4946524550), 16 };
	uint16_t mode;
	bool is_kernel;

	if (argc < 4)
		return 2;
	is_kernel = argv[1][0] != '/';
	mode = is_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
	fwrite(file_header, sizeof(file_header), 1, stdout);
	put_attr();
	put_mapping(mode, argv[1], argv[2], is_kernel ? strtoull(argv[3], NULL, 16) : USER_START);
	for (int i = 3 + is_kernel; i < argc; i++)
		put_sample(mode, strtoull(argv[i], NULL, 16) + (is_kernel ? 0 : USER_START), argc - i);
	return 0;
}
