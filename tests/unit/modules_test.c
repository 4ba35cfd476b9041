/* The records of kernel modules, from the encoder through a machine, and back for another file. */
#include "common/machine/machine.h"
#include "common/machine/modules.h"
#include "tests/unit/recording.h"

#include <setjmp.h>

#include <cmocka.h>

#define BASE UINT64_C(0xffffffffc0100000)
#define INIT_START UINT64_C(0xffffffffc0900000)
#define SECTION_BYTES 64
#define SECTION_COUNT 3000 /* more than one note holds */

struct scene {
	struct header *header;
	struct object_table *objects;
	struct machine *machine;
	struct loaded_module *module;
	GByteArray *records;
	struct stamp stamp;
};

static int set_up(void **state)
{
	struct scene *scene = *state = g_new0(struct scene, 1);

	scene->header = test_header_create(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME);
	scene->objects = object_table_create();
	scene->machine = machine_create(scene->objects, scene->header);
	scene->records = g_byte_array_new();
	scene->stamp = (struct stamp){ .event = header_event(scene->header, 0), .id = TEST_EVENT_ID, .time = 7 };
	scene->module = loaded_module_create("patch", BASE);
	for (unsigned i = 0; i < SECTION_COUNT; i++) {
		g_autofree char *name = g_strdup_printf(".text.function_%u", i);

		loaded_module_add_section(scene->module,
					  (struct module_section){ name, BASE + i * SECTION_BYTES, SECTION_BYTES });
	}
	loaded_module_add_section(scene->module, (struct module_section){ ".init.text", INIT_START, 4096 });
	return 0;
}

static int tear_down(void **state)
{
	struct scene *scene = *state;

	loaded_module_destroy(scene->module);
	g_byte_array_unref(scene->records);
	machine_destroy(scene->machine);
	object_table_destroy(scene->objects);
	header_destroy(scene->header);
	g_free(scene);
	return 0;
}

static void apply_records(struct scene *scene)
{
	struct record record;

	for (size_t at = 0; at < scene->records->len; at += record.size) {
		assert_true(record_view(scene->header, scene->records->data + at, scene->records->len - at, &record));
		assert_true(machine_apply(scene->machine, &record));
	}
	g_byte_array_set_size(scene->records, 0);
}

static struct location locate(struct scene *scene, uint64_t address)
{
	return machine_locate(scene->machine, machine_thread(scene->machine, 1, 1), MODE_KERNEL, address);
}

static void load(struct scene *scene)
{
	module_encode(scene->records, scene->header, scene->module, 0, &scene->stamp);
	apply_records(scene);
}

static void assert_all_sections(struct scene *scene)
{
	for (size_t i = 0; i < scene->module->sections->len; i++) {
		const struct module_section *section = loaded_module_section_at(scene->module, i);
		struct location location = locate(scene, section->start + 5);

		assert_string_equal(location.object->name, "[patch]");
		assert_string_equal(location.object->anchor, section->name);
		assert_int_equal(location.offset, 5);
	}
}

static void each_section_is_an_object_also_in_the_next_file(void **state)
{
	struct scene *scene = *state;

	load(scene);
	assert_all_sections(scene);
	modules_encode_space(scene->records, scene->header, machine_space(scene->machine, NULL, MODE_KERNEL),
			     &scene->stamp);
	machine_destroy(scene->machine);
	scene->machine = machine_create(scene->objects, scene->header);
	apply_records(scene);
	assert_all_sections(scene);
}

static void init_code_goes_first_and_then_the_rest(void **state)
{
	struct scene *scene = *state;

	load(scene);
	module_encode_removal(scene->records, scene->module, true, &scene->stamp);
	apply_records(scene);
	assert_int_equal(locate(scene, INIT_START).object->kind, OBJECT_UNKNOWN);
	assert_int_equal(locate(scene, BASE).object->kind, OBJECT_MODULE);
	module_encode_removal(scene->records, scene->module, false, &scene->stamp);
	apply_records(scene);
	assert_int_equal(machine_space(scene->machine, NULL, MODE_KERNEL)->count, 0);
}

static void the_last_section_leaves_a_bpf_program_alone(void **state)
{
	struct scene *scene = *state;
	struct ksymbol_record program = { INIT_START + 1024, 100, PERF_RECORD_KSYMBOL_TYPE_BPF, 0, "bpf_prog_1" };

	ksymbol_encode(scene->records, &program, &scene->stamp);
	load(scene);
	assert_int_equal(locate(scene, INIT_START + 1023).object->kind, OBJECT_MODULE);
	assert_int_equal(locate(scene, INIT_START + 1024).object->kind, OBJECT_KERNEL_CODE);
	module_encode_removal(scene->records, scene->module, true, &scene->stamp);
	apply_records(scene);
	assert_int_equal(locate(scene, INIT_START + 1024).object->kind, OBJECT_KERNEL_CODE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(each_section_is_an_object_also_in_the_next_file, set_up, tear_down),
		cmocka_unit_test_setup_teardown(init_code_goes_first_and_then_the_rest, set_up, tear_down),
		cmocka_unit_test_setup_teardown(the_last_section_leaves_a_bpf_program_alone, set_up, tear_down),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
