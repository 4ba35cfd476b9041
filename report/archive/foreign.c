#include "report/archive/foreign.h"

#include "common/objects/safe_open.h"
#include "format/descriptor.h"
#include "format/file_layout.h"

#define DATA_SIZE_OFFSET 48
#define FEATURE_BITMAP_OFFSET 72

/* Without these, perf needs nothing of the features, which a file that was cut has lost. */
static bool needs_features(const struct reader *reader)
{
	const struct header *header = reader_header(reader);
	const struct reader_status *status = reader_status(reader);

	for (size_t i = 0; i < header->events->len; i++)
		if (header_event(header, i)->attr.type == PERF_TYPE_TRACEPOINT)
			return true;
	return status->counts[RECORD_COMPRESSED] || status->counts[RECORD_COMPRESSED2] || status->aux_bytes;
}

static bool write_cut(int fd, const uint8_t *bytes, uint64_t end, const struct reader_status *status)
{
	uint8_t header[FILE_HEADER_SIZE] = { 0 };
	uint64_t data_size = __builtin_bswap64(end - status->data_offset);
	/* perf takes a foreign file without a host name to have build ids, so it gets an empty list of them. */
	const uint64_t build_ids[] = { __builtin_bswap64(end + SECTION_SIZE), 0 };

	if (status->is_pipe)
		return write_all(fd, bytes, end);
	memcpy(header, bytes, FEATURE_BITMAP_OFFSET);
	memcpy(header + DATA_SIZE_OFFSET, &data_size, sizeof(data_size));
	return write_all(fd, header, sizeof(header)) && write_all(fd, bytes + sizeof(header), end - sizeof(header)) &&
	       write_all(fd, build_ids, sizeof(build_ids));
}

bool foreign_repair(const struct input *input, struct reader *reader, int fd, uint64_t *samples, GError **error)
{
	g_autoptr(GBytes) file = input->bytes ? g_bytes_ref(input->bytes) : safe_load(NO_ROOT, input->path);
	const struct reader_status *status = reader_status(reader);
	uint64_t end = 0;

	if (!file)
		return fail(error, "'%s' is in the other byte order, and must then be one regular file", status->name);
	for (const struct record *record; (record = reader_next(reader));)
		end = MAX(end, record->offset + record->size);
	*samples = status->counts[PERF_RECORD_SAMPLE];

	size_t size;
	const uint8_t *bytes = g_bytes_get_data(file, &size);
	bool is_whole = !status->damage && !status->unfinished;

	if (!is_whole && (!*samples || end < FILE_HEADER_SIZE || end > size || needs_features(reader)))
		return fail(error, "'%s' is in the other byte order, and %s", status->name,
			    *samples ? "has compressed records, tracepoints or hardware traces"
				     : "has no whole sample");
	return (is_whole ? write_all(fd, bytes, size) : write_cut(fd, bytes, end, status)) ||
	       fail_errno(error, "cannot write the recording");
}
