/* What a recording's header says of a list's events. */
#include "record/events/list.h"

#include "format/features.h"
#include "format/put.h"
#include "record/bpf/payload_types.h"
#include "record/events/pmu.h"
#include "record/events/tracefs.h"
#include "record/target/proc.h"

static void describe_pmus(const GPtrArray *pmus, struct header *header)
{
	GByteArray *types = g_byte_array_new();

	put_u32(types, pmus->len);
	for (size_t i = 0; i < pmus->len; i++) {
		const struct pmu *pmu = pmus->pdata[i];

		put_u32(types, pmu->type);
		feature_put_string(types, pmu->name);
	}
	header_set_feature(header, FEATURE_PMU_MAPPINGS, g_byte_array_free_to_bytes(types));
}

static void describe_hybrid_cpu(const GPtrArray *pmus, struct header *header)
{
	GByteArray *kinds = g_byte_array_new();

	put_u32(kinds, pmus_count_core(pmus));
	for (size_t i = 0; i < pmus->len; i++) {
		const struct pmu *pmu = pmus->pdata[i];
		g_autofree char *cpus = kernel_file_text("%s/cpus", pmu->folder);

		if (pmu->is_core) {
			feature_put_string(kinds, pmu->name);
			feature_put_string(kinds, cpus ?: "");
		}
	}
	header_set_feature(header, FEATURE_HYBRID_TOPOLOGY, g_byte_array_free_to_bytes(kinds));
}

static bool describe_tracepoints(const struct event_list *list, struct header *header, GError **error)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();

	for (size_t i = 0; i < list->events->len; i++)
		if (event_list_at(list, i)->tracepoint)
			g_ptr_array_add(names, event_list_at(list, i)->tracepoint);
	if (!names->len)
		return true;
	g_ptr_array_add(names, NULL);

	GBytes *data = tracing_data_make((const char *const *)names->pdata, error);

	if (data)
		header_set_feature(header, FEATURE_TRACING_DATA, data);
	return data != NULL;
}

bool event_list_describe(struct event_list *list, struct header *header, GError **error)
{
	const GPtrArray *pmus = event_list_pmus(list);
	uint32_t leader = 0;

	for (size_t i = 0; i < list->events->len; i++) {
		const struct live_event *live = event_list_at(list, i);
		struct event *event = header_add_event(header, live->attr_bytes, sizeof(live->attr_bytes), live->name);

		leader = live->leader == live ? event->index : leader;
		event->leader = leader;
		event->group_name = g_strdup(live->group_name);
		for (size_t j = 0; j < live->descriptors->len; j++)
			header_add_id(header, event, live_event_descriptor(live, j)->id);
		if (live->attr.branch_sample_type && !(live->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK))
			header_set_feature(header, FEATURE_BRANCH_STACK, g_bytes_new(NULL, 0));
	}
	describe_pmus(pmus, header);
	if (pmus_count_core(pmus) > 1)
		describe_hybrid_cpu(pmus, header);
	return describe_tracepoints(list, header, error) && payload_types_describe(list, header, error);
}
