#include "format/put.h"
#include "format/sample.h"
#include "record/describe/tasks.h"
#include "record/events/pmu.h"
#include "record/rings/budget.h"

#include <setjmp.h>
#include <stdarg.h>
#include <sys/mman.h>

#include <cmocka.h>

#define RING_SIZE 4096
#define DUMP_ROOM 512
#define MB ((size_t)1 << 20)

struct fake_ring {
	struct perf_event_mmap_page control;
	uint64_t words[RING_SIZE / sizeof(uint64_t)];
	struct ring ring;
};

static struct fake_ring *fake_ring_create(uint64_t position, const GByteArray *records)
{
	struct fake_ring *fake = g_new0(struct fake_ring, 1);

	fake->ring = (struct ring){ .control = &fake->control, .data = (uint8_t *)fake->words, .size = RING_SIZE };
	fake->control.data_tail = position;
	fake->control.data_head = position + records->len;
	for (size_t i = 0; i < records->len; i++)
		((uint8_t *)fake->words)[(position + i) % RING_SIZE] = records->data[i];
	return fake;
}

static struct header *header_with_dumps(void)
{
	struct header *header = header_create();
	struct perf_event_attr attr = {
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_STACK_USER | PERF_SAMPLE_DATA_SRC,
		.sample_stack_user = DUMP_ROOM,
	};

	header_add_event(header, &attr, sizeof(attr), "dumps");
	return header;
}

static void put_dump(GByteArray *out, const struct header *header, size_t valid, size_t room)
{
	uint8_t stack[DUMP_ROOM];
	struct sample sample = { header_event(header, 0), .stack = { stack, valid }, .stack_room = room,
				 .data_src = 7 };

	for (size_t i = 0; i < sizeof(stack); i++)
		stack[i] = i + 1;
	assert_true(sample_encode(out, &sample));
}

static void assert_reads_as(uint64_t position, const GByteArray *records, const struct header *header,
			    const GByteArray *expected)
{
	g_autofree struct fake_ring *fake = fake_ring_create(position, records);
	g_autoptr(GBytes) block = ring_read(&fake->ring, header);

	assert_int_equal(g_bytes_get_size(block), expected->len);
	assert_memory_equal(g_bytes_get_data(block, NULL), expected->data, expected->len);
	assert_int_equal(fake->ring.reported_lost, 42);
	assert_null(ring_read(&fake->ring, header));
}

static void records_and_dumps_survive_every_wrap(G_GNUC_UNUSED void **state)
{
	static const size_t valid[] = { 100, 0, 104, DUMP_ROOM - 8, DUMP_ROOM };
	static const size_t trimmed_room[] = { 104, 8, 112, DUMP_ROOM, DUMP_ROOM };
	OWNED(header) header = header_with_dumps();
	g_autoptr(GByteArray) records = g_byte_array_new();
	g_autoptr(GByteArray) trimmed = g_byte_array_new();

	lost_encode(records, PERF_RECORD_LOST, &(struct lost_record){ 1, 42 }, NULL);
	put_bytes(trimmed, records->data, records->len);
	for (size_t i = 0; i < G_N_ELEMENTS(valid); i++) {
		put_dump(records, header, valid[i], DUMP_ROOM);
		put_dump(trimmed, header, valid[i], trimmed_room[i]);
	}
	for (uint64_t position = RING_SIZE; position < 2 * RING_SIZE; position += 8) {
		assert_reads_as(position, records, NULL, records);
		assert_reads_as(position, records, header, trimmed);
	}
}

static struct budget_request dumps_on(size_t cpus)
{
	return (struct budget_request){
		cpus, cpus, SIZE_MAX, .rated_events = 1, .has_dumps = true, .has_chains = true
	};
}

static void a_small_machine_gets_the_full_rate_and_size(G_GNUC_UNUSED void **state)
{
	struct budget_request request = dumps_on(2);
	struct budget budget = budget_choose(&request);

	assert_int_equal(budget.frequency_hz, SAMPLING_DEFAULT_HZ);
	assert_int_equal(budget.dump_bytes, SAMPLING_MAX_DUMP_BYTES);
	assert_int_equal(budget.rateless_dump_bytes, 8192);
}

static void the_rate_gives_way_before_the_size(G_GNUC_UNUSED void **state)
{
	for (size_t cpus = 1; cpus <= 512; cpus *= 2) {
		struct budget_request request = dumps_on(cpus);
		struct budget budget = budget_choose(&request);

		assert_in_range(cpus * budget.frequency_hz * budget.dump_bytes, 1, 1024 * MB);
		assert_in_range(cpus * budget.rings.samples, 1, 256 * MB);
		assert_true(budget.dump_bytes == SAMPLING_MAX_DUMP_BYTES || budget.frequency_hz == 99);
	}
}

static void the_users_rate_is_kept(G_GNUC_UNUSED void **state)
{
	struct budget_request request = dumps_on(16);

	request.frequency_hz = 4000;
	assert_int_equal(budget_choose(&request).frequency_hz, 4000);
	assert_in_range(budget_choose(&request).dump_bytes, 16000, 17000);
}

static void rings_fit_the_locked_memory(G_GNUC_UNUSED void **state)
{
	struct budget_request request = dumps_on(4);

	for (request.allowed_ring = 508 << 10; request.allowed_ring < 64 * MB; request.allowed_ring += 12 << 10) {
		struct budget budget = budget_choose(&request);

		assert_true(budget.rings.samples + budget.rings.side_band <= request.allowed_ring);
		assert_true(budget.rings.samples >= 8 * (size_t)budget.dump_bytes);
	}
}

static void the_locked_memory_is_blamed_only_where_it_is_short(G_GNUC_UNUSED void **state)
{
	struct budget_request request = dumps_on(2);

	request.rated_events = 2;
	assert_in_range(budget_choose(&request).frequency_hz, 1, SAMPLING_DEFAULT_HZ - 1);
	assert_false(budget_choose(&request).limited_by_ring);
	request.allowed_ring = 4 * MB;
	assert_true(budget_choose(&request).limited_by_ring);
}

static void the_pmus_of_a_hybrid_cpu_share_one_rate(G_GNUC_UNUSED void **state)
{
	const struct pmu cores[2] = { { .is_hybrid = true }, { .is_hybrid = true } };
	OWNED(event_list) events = event_list_create();
	struct budget_request request = { 0 };

	for (size_t i = 0; i < 2; i++)
		event_list_add(events, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, "cycles")->pmu = &cores[i];
	budget_request_describe(&request, events, &(struct sampling){ 0 });
	assert_int_equal(request.rated_events, 1);
}

static void lines_of_maps_keep_awkward_paths(G_GNUC_UNUSED void **state)
{
	char file[] = "7f00-9f00 r-xp 00002000 fe:0a 1234      /a b\\012c (deleted)";
	char anonymous[] = "1000-2000 rwxp 00000000 00:00 0 ";
	char cut[] = "1000-2000 r";
	struct mmap_record mmap = { 0 };

	assert_true(mapping_line_parse(file, &mmap));
	assert_string_equal(mmap.path, "/a b\nc (deleted)");
	assert_int_equal(mmap.size, 0x2000);
	assert_int_equal(mmap.prot, PROT_READ | PROT_EXEC);
	assert_int_equal(mmap.inode.minor, 10);
	assert_int_equal(mmap.inode.number, 1234);
	assert_true(mapping_line_parse(anonymous, &mmap));
	assert_string_equal(mmap.path, "//anon");
	assert_false(mapping_line_parse(cut, &mmap));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(records_and_dumps_survive_every_wrap),
		cmocka_unit_test(a_small_machine_gets_the_full_rate_and_size),
		cmocka_unit_test(the_rate_gives_way_before_the_size),
		cmocka_unit_test(the_users_rate_is_kept),
		cmocka_unit_test(rings_fit_the_locked_memory),
		cmocka_unit_test(the_locked_memory_is_blamed_only_where_it_is_short),
		cmocka_unit_test(the_pmus_of_a_hybrid_cpu_share_one_rate),
		cmocka_unit_test(lines_of_maps_keep_awkward_paths),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
