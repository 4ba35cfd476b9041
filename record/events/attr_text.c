#include "record/events/attr_text.h"

#include <glib.h>
#include <inttypes.h>

static void add_field(GString *text, const char *name, uint64_t value, gboolean in_hex)
{
	if (value)
		g_string_append_printf(text, in_hex ? " %s=%#" PRIx64 : " %s=%" PRIu64, name, value);
}

#define NUMBER(field) add_field(text, #field, attr->field, FALSE)
#define HEX(field) add_field(text, #field, attr->field, TRUE)

static void add_flags(GString *text, const struct perf_event_attr *attr)
{
	NUMBER(disabled), NUMBER(inherit), NUMBER(pinned), NUMBER(exclusive), NUMBER(freq), NUMBER(inherit_stat);
	NUMBER(enable_on_exec), NUMBER(precise_ip), NUMBER(sample_id_all), NUMBER(use_clockid), NUMBER(watermark);
	NUMBER(exclude_user), NUMBER(exclude_kernel), NUMBER(exclude_hv), NUMBER(exclude_idle), NUMBER(exclude_host);
	NUMBER(exclude_guest), NUMBER(exclude_callchain_kernel), NUMBER(exclude_callchain_user);
	NUMBER(mmap), NUMBER(mmap2), NUMBER(mmap_data), NUMBER(build_id), NUMBER(comm), NUMBER(comm_exec), NUMBER(task);
	NUMBER(context_switch), NUMBER(namespaces), NUMBER(ksymbol), NUMBER(bpf_event), NUMBER(cgroup);
}

char *attr_text(const struct perf_event_attr *attr)
{
	GString *text = g_string_new(NULL);

	g_string_printf(text, "type=%u", attr->type);
	HEX(config), HEX(config1), HEX(config2), NUMBER(bp_type), NUMBER(sample_period);
	HEX(sample_type), HEX(read_format), HEX(branch_sample_type), HEX(sample_regs_user), HEX(sample_regs_intr);
	NUMBER(sample_stack_user), NUMBER(sample_max_stack), NUMBER(clockid), NUMBER(wakeup_watermark);
	add_flags(text, attr);
	return g_string_free(text, FALSE);
}
