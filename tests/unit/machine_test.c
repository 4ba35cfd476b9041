/* Address spaces in time, and the samples that a stream makes of records. The random cases are seeded. */
#include "format/put.h"
#include "report/model/profile.h"
#include "tests/unit/recording.h"

#include <setjmp.h>
#include <sys/mman.h>

#include <cmocka.h>

#define FIELDS (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN)
#define SPACE_SIZE 200

static void mappings_agree_with_a_table_of_every_address(G_GNUC_UNUSED void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(3);
	struct address_space spaces[2] = { 0 };
	uint64_t offsets[2][SPACE_SIZE] = { 0 }; /* 0 where nothing is mapped */

	for (uint64_t round = 1; round < 4000; round++) {
		size_t which = g_rand_boolean(random);
		uint64_t start = g_rand_int_range(random, 0, SPACE_SIZE - 40),
			 end = start + g_rand_int_range(random, 0, 40);
		int action = g_rand_int_range(random, 0, 20);

		if (action == 0) {
			address_space_deinit(&spaces[which]);
			address_space_inherit(&spaces[which], &spaces[!which]);
			memcpy(offsets[which], offsets[!which], sizeof(*offsets));
		} else if (action < 4) {
			address_space_remove(&spaces[which], start, end);
		} else {
			address_space_add(&spaces[which], &(struct mapping){ start, end, round * 1000 });
		}
		for (uint64_t addr = start; action && addr < end; addr++)
			offsets[which][addr] = action < 4 ? 0 : round * 1000 + addr - start;
		for (uint64_t i = 0; i < 2 * SPACE_SIZE; i++) {
			const struct mapping *mapping = address_space_find(&spaces[i % 2], i / 2);

			assert_int_equal(mapping ? mapping_locate(mapping, i / 2).offset : 0, offsets[i % 2][i / 2]);
		}
	}
	address_space_deinit(&spaces[0]);
	address_space_deinit(&spaces[1]);
}

static void the_id_map_agrees_with_an_array(G_GNUC_UNUSED void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(4);
	void *expected[SPACE_SIZE] = { 0 };
	struct id_map map = { 0 };

	for (size_t round = 0; round < 4000; round++) {
		size_t id = g_rand_int_range(random, 0, SPACE_SIZE);

		expected[id] = g_rand_boolean(random) ? &expected[round % SPACE_SIZE] : NULL;
		if (expected[id])
			id_map_set(&map, id, expected[id]);
		else
			id_map_remove(&map, id);
		for (id = 0; id < SPACE_SIZE; id++)
			assert_ptr_equal(id_map_get(&map, id), expected[id]);
	}
	id_map_deinit(&map);
}

/* Records, one tick apart. */
struct story {
	struct header *header;
	GByteArray *records;
	struct stamp stamp;
};

static struct story story_begin(uint64_t more_fields)
{
	struct header *header = test_header_create(FIELDS | more_fields);

	return (struct story){ header, g_byte_array_new(), { header_event(header, 0) } };
}

static const struct stamp *tick(struct story *story, uint32_t pid)
{
	story->stamp.time++;
	story->stamp.pid = story->stamp.tid = pid;
	return &story->stamp;
}

static void map(struct story *story, uint32_t pid, uint64_t start, const char *path)
{
	struct mmap_record mmap = { pid, pid, start, 0x1000, .prot = PROT_EXEC, .mode = MODE_USER, .path = path };

	mmap_encode(story->records, &mmap, tick(story, pid));
}

static void name(struct story *story, uint32_t pid, const char *comm, bool exec)
{
	comm_encode(story->records, &(struct comm_record){ pid, pid, exec, comm }, tick(story, pid));
}

static void task(struct story *story, uint32_t type, uint32_t pid, uint32_t parent)
{
	task_encode(story->records, type, &(struct task_record){ pid, parent, pid, parent }, tick(story, pid));
}

static void take(struct story *story, uint32_t pid, struct sample sample)
{
	sample.event = story->stamp.event;
	sample.misc = sample.misc ?: MODE_USER;
	sample.pid = sample.tid = pid;
	sample.time = tick(story, pid)->time;
	sample.id = TEST_EVENT_ID;
	sample_encode(story->records, &sample);
}

static void hit(struct story *story, uint32_t pid, uint64_t ip)
{
	take(story, pid, (struct sample){ .ip = ip });
}

/* The rows, each as "COMM*PERIOD OBJECT+OFFSET OBJECT+OFFSET...;". */
static void story_expect(struct story *story, const char *expected)
{
	g_autoptr(GBytes) file = test_recording_write(story->header, story->records, &(struct writer_opts){ 0 }, true);
	g_autoptr(GPtrArray) no_paths = g_ptr_array_new();
	struct input_opts opts = { .paths = no_paths };
	OWNED(inputs) inputs = inputs_create(&opts, NULL);
	g_autoptr(GString) told = g_string_new(NULL);

	g_ptr_array_add(inputs->list,
			g_memdup2(&(struct input){ g_strdup("test"), NULL, g_bytes_ref(file) }, sizeof(struct input)));

	OWNED(profile) profile = profile_load(inputs, &(struct profile_opts){ COLUMN_BIT(COLUMN_COMM), true }, NULL);

	for (size_t i = 0; i < profile->rows->len; i++) {
		const struct row *row = &g_array_index(profile->rows, struct row, i);
		struct stack stack = profile_row_stack(profile, row);

		g_string_append_printf(told, "%s*%u", profile_text(profile, row, COLUMN_COMM), (unsigned)row->period);
		for (size_t depth = 0; depth < stack.depth; depth++) {
			const struct located *located = locations_at(profile->locations, stack.frames[depth]);

			g_string_append_printf(told, " %s+%x", located->object->name, (unsigned)located->offset);
		}
		g_string_append_c(told, ';');
	}
	header_destroy(story->header);
	g_byte_array_unref(story->records);
	assert_string_equal(told->str, expected);
}

static void a_child_inherits_and_then_goes_its_own_way(G_GNUC_UNUSED void **state)
{
	struct story story = story_begin(0);

	name(&story, 1, "parent", false);
	map(&story, 1, 0x1000, "/absent/a");
	task(&story, PERF_RECORD_FORK, 2, 1);
	hit(&story, 2, 0x1001);
	map(&story, 2, 0x1000, "/absent/b");
	hit(&story, 2, 0x1001);
	hit(&story, 1, 0x1002);
	story_expect(&story, "parent*1 a+1;parent*1 b+1;parent*1 a+2;");
}

static void exec_ends_the_old_mappings(G_GNUC_UNUSED void **state)
{
	struct story story = story_begin(0);

	map(&story, 1, 0x1000, "/absent/old");
	name(&story, 1, "new", true);
	hit(&story, 1, 0x1001); /* the kernel is still loading the program */
	map(&story, 1, 0x5000, "[vdso]");
	hit(&story, 1, 0x1001);
	story_expect(&story, "new*1 old+1;new*1 [unknown]+1001;");
}

static void a_reused_pid_keeps_nothing(G_GNUC_UNUSED void **state)
{
	struct story story = story_begin(0);

	name(&story, 1, "init", false);
	name(&story, 2, "first", false);
	map(&story, 2, 0x1000, "/absent/a");
	task(&story, PERF_RECORD_EXIT, 2, 1);
	hit(&story, 2, 0x1001);
	task(&story, PERF_RECORD_FORK, 2, 1);
	hit(&story, 2, 0x1001);
	story_expect(&story, "first*1 a+1;init*1 [unknown]+1001;");
}

static void a_first_name_reaches_back_and_stays_text(G_GNUC_UNUSED void **state)
{
	struct story story = story_begin(0);

	hit(&story, 1, 1);
	hit(&story, 2, 2);
	name(&story, 1, "a\033[2J\n", false);
	story_expect(&story, "a\\x1b[2J\\x0a*1 [unknown]+1;:2*1 [unknown]+2;");
}

static void deferred_user_frames_are_joined_by_cookie(G_GNUC_UNUSED void **state)
{
	struct story story = story_begin(0);

	name(&story, 1, "p", false);
	map(&story, 1, 0x1000, "/absent/a");
	for (uint64_t cookie = 7; cookie <= 9; cookie++) {
		const uint64_t chain[] = { PERF_CONTEXT_KERNEL, cookie, CONTEXT_USER_DEFERRED, cookie };

		take(&story, 1, (struct sample){ .misc = MODE_KERNEL, .ip = cookie, .chain = words_of(chain, 4) });
		if (cookie != 8)
			continue;

		size_t start = record_begin(story.records, RECORD_CALLCHAIN_DEFERRED, 0);

		put_bytes(story.records, (const uint64_t[]){ cookie, 2, 0x1010, 0x1020 }, 4 * sizeof(uint64_t));
		record_end(story.records, start, tick(&story, 1));
	}
	story_expect(&story, "p*1 [unknown]+7;p*1 [unknown]+8 a+10 a+1f;p*1 [unknown]+9;");
}

static void a_branch_call_stack_is_the_chain(G_GNUC_UNUSED void **state)
{
	struct story story = story_begin(PERF_SAMPLE_BRANCH_STACK);
	const uint64_t calls[] = { 0x1020, 0x1000, 0, 0x1030, 0x1018, 0 };

	header_event(story.header, 0)->attr.branch_sample_type = PERF_SAMPLE_BRANCH_CALL_STACK;
	name(&story, 1, "p", false);
	map(&story, 1, 0x1000, "/absent/a");
	take(&story, 1, (struct sample){ .ip = 0x1004, .branches = words_of(calls, G_N_ELEMENTS(calls)) });
	story_expect(&story, "p*1 a+4 a+20 a+30;");
}

static void a_counter_weighs_what_it_moved(G_GNUC_UNUSED void **state)
{
	struct story story = story_begin(PERF_SAMPLE_READ);
	const uint64_t values[] = { 100, 100, 130 };

	header_event(story.header, 0)->attr.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID;
	name(&story, 1, "p", false);
	for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
		take(&story, 1,
		     (struct sample){ .ip = i, .counters = words_of((uint64_t[]){ 1, values[i], TEST_EVENT_ID }, 3) });
	story_expect(&story, "p*100 [unknown]+0;p*30 [unknown]+2;");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(mappings_agree_with_a_table_of_every_address),
		cmocka_unit_test(the_id_map_agrees_with_an_array),
		cmocka_unit_test(a_child_inherits_and_then_goes_its_own_way),
		cmocka_unit_test(exec_ends_the_old_mappings),
		cmocka_unit_test(a_reused_pid_keeps_nothing),
		cmocka_unit_test(a_first_name_reaches_back_and_stays_text),
		cmocka_unit_test(deferred_user_frames_are_joined_by_cookie),
		cmocka_unit_test(a_branch_call_stack_is_the_chain),
		cmocka_unit_test(a_counter_weighs_what_it_moved),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
