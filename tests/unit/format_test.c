/* Writing and then reading, time order, the other byte order, and damage. The random cases are seeded. */
#include "format/descriptor.h"
#include "format/features.h"
#include "format/file_layout.h"
#include "format/inflater.h"
#include "format/order.h"
#include "format/put.h"
#include "tests/unit/recording.h"

#include <setjmp.h>
#include <sys/mman.h>
#include <zstd.h>

#include <cmocka.h>

#define TIMED (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)
#define EVERY_FIELD ((PERF_SAMPLE_WEIGHT_STRUCT - 1) & ~(uint64_t)PERF_SAMPLE_READ)

static const struct writer_opts forms[] = {
	{ .pipe = false },
	{ .pipe = true },
	{ .zstd_level = 1 },
	{ .pipe = true, .zstd_level = 1 },
};

static uint64_t random_u64(GRand *random)
{
	return (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
}

static void put_timed(GByteArray *out, const struct header *header, uint64_t time, uint64_t ip)
{
	sample_encode(out, &(struct sample){ .event = header_event(header, 0), .time = time, .ip = ip });
}

static void put_round(GByteArray *out)
{
	record_end(out, record_begin(out, RECORD_FINISHED_ROUND, 0), NULL);
}

static size_t count_samples(struct reader *reader)
{
	while (reader_next(reader))
		continue;
	return reader_status(reader)->counts[PERF_RECORD_SAMPLE];
}

static struct sample random_sample(GRand *random, const struct event *event, uint64_t time, const uint64_t *noise)
{
	struct sample sample = { .event = event, .time = time, .id = TEST_EVENT_ID };
	uint64_t *numbers[] = {
		&sample.ip,	  &sample.addr,	       &sample.period,	  &sample.stream_id, &sample.weight,
		&sample.data_src, &sample.transaction, &sample.phys_addr, &sample.cgroup,    &sample.data_page_size,
	};

	for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
		*numbers[i] = random_u64(random);
	sample.pid = g_rand_int(random);
	sample.tid = g_rand_int(random);
	sample.cpu = g_rand_int(random);
	sample.chain = words_of(noise + 1, g_rand_int_range(random, 0, 40));
	sample.branches = words_of(noise + 2, 3 * g_rand_int_range(random, 0, 5));
	sample.raw = (struct span){ (const uint8_t *)noise, 4 + 8 * g_rand_int_range(random, 0, 5) };
	sample.stack = (struct span){ (const uint8_t *)noise, g_rand_int_range(random, 0, 300) };
	sample.aux = (struct span){ (const uint8_t *)noise, 8 * g_rand_int_range(random, 0, 3) };
	sample.user_regs = (struct registers){ g_rand_int_range(random, 0, 3), 0xb, words_of(noise + 3, 3) };
	sample.intr_regs = (struct registers){ g_rand_int_range(random, 0, 3), 0x1, words_of(noise + 4, 1) };
	return sample;
}

/* Encoding what was decoded gives the same bytes only if every field was found in its place. */
static void any_samples_survive_every_form(G_GNUC_UNUSED void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	uint64_t noise[64];

	for (size_t round = 0; round < 48; round++) {
		OWNED(header) header = test_header_create((random_u64(random) & EVERY_FIELD) | PERF_SAMPLE_TIME);
		struct event *event = header_event(header, 0);
		g_autoptr(GByteArray) written = g_byte_array_new();
		g_autoptr(GByteArray) read = g_byte_array_new();

		event->attr.sample_regs_user = 0xb;
		event->attr.sample_regs_intr = 0x1;
		for (uint64_t time = 1; time <= 3000; time++) {
			noise[time % G_N_ELEMENTS(noise)] = random_u64(random);
			for (size_t i = 0; time == 1 && i < G_N_ELEMENTS(noise); i++)
				noise[i] = random_u64(random);

			struct sample sample = random_sample(random, event, time, noise);

			assert_true(sample_encode(written, &sample));
		}

		g_autoptr(GBytes) file = test_recording_write(header, written, &forms[round % 4], round / 4 % 2);
		OWNED(reader) reader = reader_open_bytes(file, "test", NULL, NULL);
		struct sample sample = { 0 };

		for (const struct record *record; (record = reader_next(reader));)
			if (record->type == PERF_RECORD_SAMPLE)
				assert_true(sample_decode(record, &sample) && sample_encode(read, &sample));
		assert_null(reader_status(reader)->damage);
		assert_int_equal(read->len, written->len);
		assert_memory_equal(read->data, written->data, written->len);
	}
}

/*
 * Rings are drained one after the other while the clock runs on, which is what makes rounds overlap. Samples are
 * numbered by their ip, and there is a COMM record now and then.
 */
static GBytes *drain_rings(GRand *random, size_t round, uint64_t *written)
{
	OWNED(header) header = test_header_create(TIMED);
	g_autoptr(GByteArray) records = g_byte_array_new();
	uint64_t drained_until[5] = { 0 }, now = 0;

	for (size_t pass = 0; pass < 30; pass++) {
		for (size_t ring = 0; ring < G_N_ELEMENTS(drained_until); ring++) {
			now += g_rand_int_range(random, 1, 50);
			for (uint64_t time = drained_until[ring] + 1; time < now;
			     time += g_rand_int_range(random, 0, 30)) {
				if (g_rand_int_range(random, 0, 20))
					put_timed(records, header, time, ++*written);
				else
					comm_encode(records, &(struct comm_record){ .name = "renamed" },
						    &(struct stamp){ header_event(header, 0), .time = time });
			}
			put_timed(records, header, drained_until[ring] = now, ++*written);
		}
		if (round % 5)
			put_round(records);
	}
	return test_recording_write(header, records, &forms[round % 4], true);
}

static void records_leave_in_time_order(G_GNUC_UNUSED void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(2);

	for (size_t round = 0; round < 40; round++) {
		uint64_t written = 0, read = 0, last_time = 0, last_ip = 0;
		g_autoptr(GBytes) file = drain_rings(random, round, &written);
		OWNED(reader) reader = reader_open_bytes(file, "test", NULL, NULL);
		struct sample sample = { 0 };

		for (const struct record *record; (record = reader_next(reader));) {
			if (record->type != PERF_RECORD_SAMPLE)
				continue;
			sample_decode(record, &sample);
			assert_true(sample.time > last_time || (sample.time == last_time && sample.ip > last_ip));
			last_time = sample.time;
			last_ip = sample.ip;
			read++;
		}
		assert_int_equal(read, written);
	}
}

/* For each sample, by its number: how many COMM records came before it. Returns how often time fell. */
static size_t count_comms_before(GBytes *file, bool relaxed, size_t *counts)
{
	OWNED(reader) reader = reader_open_bytes(file, "test", NULL, NULL);
	struct sample sample = { 0 };
	size_t comms = 0, falls = 0;

	if (relaxed)
		reader_relax_order(reader);
	for (const struct record *record; (record = reader_next(reader));) {
		uint64_t last_time = sample.time;

		comms += record->type == PERF_RECORD_COMM;
		if (record->type == PERF_RECORD_SAMPLE && sample_decode(record, &sample))
			counts[sample.ip] += 1 + comms;
		falls += sample.time < last_time;
	}
	return falls;
}

static void relaxed_samples_pass_only_samples(G_GNUC_UNUSED void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(3);

	for (size_t round = 0; round < 40; round++) {
		uint64_t written = 0;
		g_autoptr(GBytes) file = drain_rings(random, round, &written);
		g_autofree size_t *strict = g_new0(size_t, written + 1), *relaxed = g_new0(size_t, written + 1);

		assert_int_equal(count_comms_before(file, false, strict), 0);
		assert_true(count_comms_before(file, true, relaxed) > 0);
		assert_memory_equal(relaxed, strict, (written + 1) * sizeof(size_t));
	}
}

static void a_stretch_ends_at_another_event_though_its_own_claims_to_have_no_id(G_GNUC_UNUSED void **state)
{
	const uint64_t damaged_id = TEST_EVENT_ID + 1,
		       ids[] = { damaged_id, damaged_id, damaged_id, TEST_EVENT_ID, TEST_EVENT_ID };
	struct perf_event_attr damaged = { .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TIME };
	OWNED(header) header = test_header_create(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TIME);
	OWNED(order) order = order_create(header);
	const struct stretch *stretch = order_stretch(order);
	GByteArray *bytes = g_byte_array_new();

	header_add_id(header, header_add_event(header, &damaged, sizeof(damaged), NULL), damaged_id);
	for (size_t i = 0; i < G_N_ELEMENTS(ids); i++) {
		size_t start = record_begin(bytes, PERF_RECORD_SAMPLE, 0);

		put_u64(bytes, ids[i]);
		put_u64(bytes, i + 1);
		record_end(bytes, start, NULL);
	}
	order_relax(order);
	order_push(order, g_byte_array_free_to_bytes(bytes));
	order_flush(order);
	for (size_t i = 0; i < G_N_ELEMENTS(ids); i++) {
		const struct record *record = stretch_advance(stretch) ? stretch->head : order_pop(order);

		assert_ptr_equal(record->event, header_event_by_id(header, ids[i]));
	}
}

static void features_set_late_are_found_first(G_GNUC_UNUSED void **state)
{
	const size_t size = 200000;
	g_autofree char *payload = g_strnfill(size, 'n');

	for (size_t form = 0; form < G_N_ELEMENTS(forms); form++) {
		OWNED(header) header = test_header_create(TIMED);
		g_autoptr(GByteArray) records = g_byte_array_new();
		AUTO_CLOSE int fd = memfd_create("recording", 0);
		struct writer_opts opts = forms[form];

		opts.features_follow = true;
		header_set_string(header, FEATURE_HOSTNAME, "host");
		put_timed(records, header, 1, 1);

		OWNED(writer) writer = writer_create(fd, header, &opts, NULL);

		writer_add(writer, records->data, records->len);
		assert_true(writer_finish(writer, NULL));
		writer_set_feature(writer, FEATURE_NAMES, g_bytes_new(payload, size));
		assert_true(writer_finish(writer, NULL));

		OWNED(reader) reader = reader_open_fd(g_steal_fd(&fd), "test", NULL, NULL);
		struct cursor names = header_feature(reader_header(reader), FEATURE_NAMES);

		assert_string_equal(header_string(reader_header(reader), FEATURE_HOSTNAME), "host");
		assert_int_equal(cursor_left(&names), size);
		assert_memory_equal(names.at, payload, size);
		assert_int_equal(count_samples(reader), 1);
	}
}

/* A writer that dies leaves its last header in front of any part of what it went on to append. */
static void a_checkpoint_stays_valid_under_later_writes(G_GNUC_UNUSED void **state)
{
	OWNED(header) header = test_header_create(TIMED);
	g_autoptr(GByteArray) record = g_byte_array_new();
	AUTO_CLOSE int fd = memfd_create("recording", 0);
	OWNED(writer) writer = writer_create(fd, header, &forms[2], NULL);

	put_timed(record, header, 1, 1);
	writer_add(writer, record->data, record->len);
	writer_checkpoint(writer, NULL);

	g_autoptr(GBytes) before = test_read_descriptor(fd);

	writer_add(writer, record->data, record->len);
	writer_finish(writer, NULL);
	assert_int_equal(pwrite(fd, g_bytes_get_data(before, NULL), FILE_HEADER_SIZE, 0), FILE_HEADER_SIZE);

	g_autoptr(GBytes) after = test_read_descriptor(fd);
	OWNED(reader) reader = reader_open_bytes(after, "test", NULL, NULL);

	assert_memory_equal(g_bytes_get_data(after, NULL), g_bytes_get_data(before, NULL), g_bytes_get_size(before));
	assert_int_equal(count_samples(reader), 1);
	assert_true(reader_status(reader)->unfinished);
	assert_null(reader_status(reader)->damage);
}

static void every_truncation_is_refused_or_reported(G_GNUC_UNUSED void **state)
{
	OWNED(header) header = test_header_create(TIMED);
	g_autoptr(GByteArray) records = g_byte_array_new();

	for (uint64_t time = 1; time <= 20; time++)
		put_timed(records, header, time, time);

	g_autoptr(GBytes) file = test_recording_write(header, records, &forms[0], true);
	OWNED(reader) whole = reader_open_bytes(file, "test", NULL, NULL);
	size_t end = reader_status(whole)->data_offset + reader_status(whole)->data_size, most = 0;

	for (size_t size = 0; size <= end; size++) {
		g_autoptr(GBytes) cut = g_bytes_new(g_bytes_get_data(file, NULL), size);
		g_autoptr(GError) error = NULL;
		OWNED(reader) reader = reader_open_bytes(cut, "test", NULL, &error);
		size_t found = reader ? count_samples(reader) : 0;
		const GError *said = reader ? reader_status(reader)->damage : error;

		if (!said || !strstr(said->message, "'test': offset 0"))
			fail_msg("cut at %zu: %s", size, said ? said->message : "nothing was said");
		assert_true(found >= most);
		most = found;
	}
	assert_int_equal(most, 20);
}

static void put_swapped(GByteArray *out, uint64_t value, size_t size)
{
	uint64_t swapped = __builtin_bswap64(value);

	put_bytes(out, (const uint8_t *)&swapped + sizeof(swapped) - size, size);
}

static void hiperfs_server_pids_are_passed_over(G_GNUC_UNUSED void **state)
{
	struct perf_event_attr attr = { .sample_type = SAMPLE_SERVER_PIDS | PERF_SAMPLE_STACK_USER };
	struct {
		struct perf_event_header head;
		uint64_t pid_count, pids[2], room, stack[2], valid;
	} bytes = { { PERF_RECORD_SAMPLE, 0, sizeof(bytes) }, 2, { 100, 200 }, 16, { 7, 8 }, 16 };
	OWNED(header) header = header_create();
	struct sample sample = { 0 };
	struct record record;

	header_add_event(header, &attr, sizeof(attr), NULL);
	assert_true(record_view(header, &bytes, sizeof(bytes), &record));
	assert_true(sample_decode(&record, &sample));
	assert_int_equal(sample.stack.size, sizeof(bytes.stack));
	assert_memory_equal(sample.stack.bytes, bytes.stack, sizeof(bytes.stack));
}

static void a_big_endian_pipe_reads(G_GNUC_UNUSED void **state)
{
	const uint64_t sample_id_all = UINT64_C(1) << (63 - 18), mispredicted = UINT64_C(1) << 63;
	const uint64_t fields[][2] = {
		{ FILE_MAGIC, 8 },
		{ PIPE_HEADER_SIZE, 8 },
		{ RECORD_HEADER_ATTR, 4 },
		{ 0, 2 },
		{ 72, 2 },
		{ PERF_TYPE_SOFTWARE, 4 },
		{ 64, 4 },
		{ PERF_COUNT_SW_PAGE_FAULTS, 8 },
		{ 7, 8 },
		{ TIMED | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_BRANCH_STACK, 8 },
		{ 0, 8 },
		{ sample_id_all, 8 },
		{ 0, 8 },
		{ 0, 8 },
		{ PERF_RECORD_SAMPLE, 4 },
		{ MODE_USER, 2 },
		{ 80, 2 },
		{ 0x1234, 8 },
		{ 10, 4 },
		{ 11, 4 },
		{ 99, 8 },
		{ 1, 8 },
		{ 0x5678, 8 },
		{ 1, 8 },
		{ 0xa, 8 },
		{ 0xb, 8 },
		{ mispredicted | UINT64_C(300) << 44, 8 },
	};
	GByteArray *bytes = g_byte_array_new();

	if (G_BYTE_ORDER != G_LITTLE_ENDIAN) {
		print_message("the bytes are laid out for a little-endian host\n");
		skip();
	}
	for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
		put_swapped(bytes, fields[i][0], fields[i][1]);

	g_autoptr(GBytes) pipe = g_byte_array_free_to_bytes(bytes);
	OWNED(reader) reader = reader_open_bytes(pipe, "test", NULL, NULL);
	const struct event *event = header_event(reader_header(reader), 0);
	struct sample sample = { 0 };

	assert_string_equal(event->name, "page-faults");
	assert_true(event->attr.sample_id_all && !event->attr.disabled);
	assert_int_equal(reader_next(reader)->type, RECORD_HEADER_ATTR);
	assert_true(sample_decode(reader_next(reader), &sample));
	assert_true(sample.ip == 0x1234 && sample.pid == 10 && sample.tid == 11 && sample.time == 99 &&
		    sample.period == 7);
	assert_int_equal(words_at(sample.chain, 0), 0x5678);

	struct branch branch = sample_branch(&sample, 0);

	assert_true(branch.from == 0xa && branch.to == 0xb && branch.mispredicted && !branch.predicted);
	assert_int_equal(branch.cycles, 300);
}

static void big_endian_records_keep_their_offsets_in_time_order(G_GNUC_UNUSED void **state)
{
	const uint64_t sample_id_all = UINT64_C(1) << (63 - 18);
	const size_t attr_record_size = RECORD_HEADER_SIZE + PERF_ATTR_SIZE_VER0, sample_size = 32, count = 3;
	const uint64_t start[][2] = {
		{ FILE_MAGIC, 8 },
		{ PIPE_HEADER_SIZE, 8 },
		{ RECORD_HEADER_ATTR, 4 },
		{ attr_record_size, 4 },
		{ PERF_TYPE_SOFTWARE, 4 },
		{ PERF_ATTR_SIZE_VER0, 4 },
		{ 0, 8 },
		{ 1, 8 },
		{ TIMED, 8 },
		{ 0, 8 },
		{ sample_id_all, 8 },
		{ 0, 8 },
		{ 0, 8 },
	};
	GByteArray *bytes = g_byte_array_new();

	if (G_BYTE_ORDER != G_LITTLE_ENDIAN) {
		print_message("the bytes are laid out for a little-endian host\n");
		skip();
	}
	for (size_t i = 0; i < G_N_ELEMENTS(start); i++)
		put_swapped(bytes, start[i][0], start[i][1]);
	for (uint64_t time = 1; time <= count; time++) {
		put_swapped(bytes, PERF_RECORD_SAMPLE, 4);
		put_swapped(bytes, sample_size, 4);
		put_zeros(bytes, 2 * sizeof(uint64_t));
		put_swapped(bytes, time, 8);
	}

	g_autoptr(GBytes) pipe = g_byte_array_free_to_bytes(bytes);
	OWNED(reader) reader = reader_open_bytes(pipe, "test", NULL, NULL);

	assert_int_equal(reader_next(reader)->type, RECORD_HEADER_ATTR);
	for (size_t i = 0; i < count; i++) {
		const struct record *record = reader_next(reader);

		assert_int_equal(record->time, i + 1);
		assert_int_equal(record->offset, PIPE_HEADER_SIZE + attr_record_size + i * sample_size);
		assert_non_null(record->owner);
	}
}

static void a_record_that_expands_past_the_limit_is_refused(G_GNUC_UNUSED void **state)
{
	const size_t piece_size = 1 << 20;
	OWNED(header) header = test_header_create(TIMED);
	g_autoptr(GByteArray) piece = g_byte_array_new();
	g_autoptr(GByteArray) record = g_byte_array_new();
	ZSTD_CCtx *compressor = ZSTD_createCCtx();
	uint8_t packed[RECORD_MAX_SIZE - RECORD_HEADER_SIZE];
	ZSTD_outBuffer out = { packed, sizeof(packed), 0 };

	while (piece->len < piece_size) {
		size_t start = record_begin(piece, RECORD_FINISHED_INIT, 0);

		put_zeros(piece, piece_size / 32 - RECORD_HEADER_SIZE);
		record_end(piece, start, NULL);
	}
	for (size_t size = 0; size <= INFLATED_MAX_SIZE; size += piece_size)
		assert_int_equal(ZSTD_compressStream2(compressor, &out, &(ZSTD_inBuffer){ piece->data, piece->len, 0 },
						      ZSTD_e_flush),
				 0);
	ZSTD_freeCCtx(compressor);
	record_begin(record, RECORD_COMPRESSED, 0);
	put_bytes(record, packed, out.pos);
	record_set_size(record, 0, record->len);

	g_autoptr(GBytes) file = test_recording_write(header, record, &forms[1], true);
	OWNED(reader) reader = reader_open_bytes(file, "test", NULL, NULL);

	count_samples(reader);
	assert_non_null(strstr(reader_status(reader)->damage->message, "expands past the limit"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_samples_survive_every_form),
		cmocka_unit_test(records_leave_in_time_order),
		cmocka_unit_test(relaxed_samples_pass_only_samples),
		cmocka_unit_test(a_stretch_ends_at_another_event_though_its_own_claims_to_have_no_id),
		cmocka_unit_test(features_set_late_are_found_first),
		cmocka_unit_test(a_checkpoint_stays_valid_under_later_writes),
		cmocka_unit_test(every_truncation_is_refused_or_reported),
		cmocka_unit_test(hiperfs_server_pids_are_passed_over),
		cmocka_unit_test(a_big_endian_pipe_reads),
		cmocka_unit_test(big_endian_records_keep_their_offsets_in_time_order),
		cmocka_unit_test(a_record_that_expands_past_the_limit_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
