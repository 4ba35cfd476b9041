#include "report/views/script/printer.h"

#include "format/features.h"

#define NAME_FIELDS (FIELD_SYM | FIELD_SYMOFF | FIELD_DSO | FIELD_DSOFF)

enum place_use {
	USE_IN_LINE,
	USE_FRAME,
	USE_BRANCH
};

static struct places *places_for(struct printer *printer, field_set fields, enum place_use use)
{
	bool is_frame = use == USE_FRAME;
	struct place_style style = {
		.fields = fields,
		.is_frame = is_frame,
		.is_bare = use == USE_BRANCH,
		.inlines = is_frame && cli_chosen(printer->inputs->opts->inlines, true),
		.full_source_paths = printer->opts->full_source_paths,
		.last_symbols = is_frame ? printer->opts->last_symbols : NULL,
	};

	for (unsigned i = 0; i < printer->place_tables->len; i++) {
		struct places *places = printer->place_tables->pdata[i];

		if (places->style.fields == fields && places->style.is_frame == is_frame &&
		    places->style.is_bare == style.is_bare)
			return places;
	}

	struct places *places = places_create(printer->inputs->symbolizer, &style);

	g_ptr_array_add(printer->place_tables, places);
	return places;
}

static bool is_software(const struct event *event, uint64_t config)
{
	return event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config == config;
}

static void choose_places(struct printer *printer, const struct event *event, struct event_layout *layout)
{
	field_set fields = layout->fields, code = fields & (FIELD_IP | NAME_FIELDS | FIELD_SRCLINE);
	bool is_page_fault = is_software(event, PERF_COUNT_SW_PAGE_FAULTS) ||
			     is_software(event, PERF_COUNT_SW_PAGE_FAULTS_MIN) ||
			     is_software(event, PERF_COUNT_SW_PAGE_FAULTS_MAJ);
	field_set symbols = fields & FIELD_BRSTACKSYM && !(fields & FIELD_BRSTACK) ? FIELD_SYM | FIELD_SYMOFF : 0;
	field_set branch = symbols | (fields & (FIELD_DSO | FIELD_DSOFF));

	if (fields & FIELD_IP)
		layout->ip = places_for(printer, code, USE_IN_LINE);
	if (fields & FIELD_IP && !printer->opts->hide_call_graphs)
		layout->frames = places_for(printer, code, USE_FRAME);
	if (fields & FIELD_ADDR && is_page_fault)
		layout->data = places_for(printer, fields & NAME_FIELDS, USE_IN_LINE);
	if (branch)
		layout->branches = places_for(printer, branch, USE_BRANCH);
	layout->shows_chain = layout->frames && event_has(event, PERF_SAMPLE_CALLCHAIN);
}

static void align_names(struct printer *printer)
{
	g_autoptr(GPtrArray) labels = g_ptr_array_new_with_free_func(g_free);
	size_t width = 0;

	for (unsigned i = 0; i < printer->layouts->len; i++) {
		const struct event *event = header_event(printer->header, i);

		g_ptr_array_add(labels, tracepoints_event_name(printer->tracepoints, event));
		if (!event_is_dummy(event))
			width = MAX(width, strlen(labels->pdata[i]));
	}
	for (unsigned i = 0; i < labels->len; i++) {
		struct event_layout *layout = printer->layouts->pdata[i];

		layout->period.size = 0;
		g_string_printf(layout->name, "%*s: ", (int)width, (char *)labels->pdata[i]);
	}
}

bool printer_learn_events(struct printer *printer, GError **error)
{
	while (printer->layouts->len < printer->header->events->len) {
		const struct event *event = header_event(printer->header, printer->layouts->len);
		struct event_layout *layout = g_new0(struct event_layout, 1);

		layout->name = g_string_new(NULL);
		g_ptr_array_add(printer->layouts, layout);
		if (!field_choice_resolve(&printer->opts->fields, printer->header, event,
					  !printer->opts->hide_call_graphs, &layout->fields, error))
			return false;
		if (!is_software(event, PERF_COUNT_SW_BPF_OUTPUT))
			layout->fields &= ~(field_set)FIELD_BPF_OUTPUT;
		else if (layout->fields & (FIELD_BPF_OUTPUT | FIELD_TRACE))
			layout->payload_type = payload_type_create(printer->header, event);
		choose_places(printer, event, layout);
	}
	align_names(printer);
	return true;
}

static void layout_free(void *data)
{
	struct event_layout *layout = data;

	payload_type_destroy(layout->payload_type);
	g_string_free(layout->name, TRUE);
	g_free(layout);
}

struct printer *printer_create(const struct printer_opts *opts, struct inputs *inputs, struct stream *stream,
			       GError **error)
{
	OWNED(printer) printer = g_new(struct printer, 1);

	*printer = (struct printer){ opts, inputs, stream, reader_header(stream_reader(stream)) };
	printer->tracepoints = tracepoints_create(printer->header, stream_name_kernel_address, stream);
	printer->layouts = g_ptr_array_new_with_free_func(layout_free);
	printer->place_tables = g_ptr_array_new_with_free_func((GDestroyNotify)places_destroy);
	printer->elf_machine = header_elf_machine(printer->header);
	header_clock_reference(printer->header, &printer->clock);
	return printer_learn_events(printer, error) ? g_steal_pointer(&printer) : NULL;
}

void printer_destroy(struct printer *printer)
{
	if (!printer)
		return;
	g_ptr_array_unref(printer->layouts);
	g_ptr_array_unref(printer->place_tables);
	tracepoints_destroy(printer->tracepoints);
	g_free(printer);
}
