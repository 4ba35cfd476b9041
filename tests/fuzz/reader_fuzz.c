/* Any bytes as a recording, all the way to the printed table. */
#include "report/views/raw/raw.h"
#include "report/views/table/print.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GPtrArray) no_paths = g_ptr_array_new();
	/* A root without binaries, so that a run does not depend on this machine's. */
	struct input_opts opts = { .paths = no_paths, .finder.symfs = "/dev/null", .kallsyms = "/dev/null" };
	OWNED(inputs) inputs = inputs_create(&opts, NULL);
	OWNED(output) output = output_open("/dev/null", NULL);
	struct input input = { g_strdup("fuzz"), NULL, g_bytes_new(data, size) };
	struct report report;

	g_ptr_array_add(inputs->list, g_memdup2(&input, sizeof(input)));
	raw_print_headers(inputs, true, output, NULL);
	raw_print_dump(inputs, output, NULL);

	const struct header *header = inputs_peek(inputs, NULL);

	if (!header || !report_init(&report, &(struct report_opts)REPORT_OPTS_INIT, header, NULL))
		return 0;

	OWNED(profile) profile = profile_load(inputs, &report.profile, NULL);
	OWNED(labels) labels = profile ? labels_create(profile) : NULL;

	if (profile)
		report_print(&report, profile, labels, output);
	return 0;
}
