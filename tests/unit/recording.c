#include "tests/unit/recording.h"

#include "format/descriptor.h"

#include <sys/mman.h>

struct header *test_header_create(uint64_t sample_type)
{
	struct header *header = header_create();
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE, .sample_period = 1, .sample_type = sample_type, .sample_id_all = 1
	};

	header_add_id(header, header_add_event(header, &attr, sizeof(attr), NULL), TEST_EVENT_ID);
	return header;
}

GBytes *test_read_descriptor(int fd)
{
	g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fd, FALSE, NULL);

	return g_bytes_new(g_mapped_file_get_contents(file), g_mapped_file_get_length(file));
}

GBytes *test_recording_write(const struct header *header, const GByteArray *records, const struct writer_opts *opts,
			     bool finish)
{
	AUTO_CLOSE int fd = memfd_create("recording", MFD_CLOEXEC);
	OWNED(writer) writer = writer_create(fd, header, opts, NULL);

	for (size_t at = 0, size; at < records->len; at += size) {
		size = record_extent(records->data + at, records->len - at, false);
		writer_add(writer, records->data + at, size);
	}
	g_assert_true(finish ? writer_finish(writer, NULL) : writer_checkpoint(writer, NULL));
	return test_read_descriptor(fd);
}
