#include "record/events/vendor.h"

#include <dlfcn.h>
#include <glib.h>
#include <perfmon/pfmlib_perf_event.h>
#include <string.h>

/*
 * Relocating the library's tables takes a third of rec's start, so it is loaded when a name needs it. A static build
 * links it in instead, with -u pfm_initialize.
 */
#pragma weak pfm_initialize
#pragma weak pfm_get_pmu_info
#pragma weak pfm_get_event_info
#pragma weak pfm_get_event_attr_info
#pragma weak pfm_get_event_next
#pragma weak pfm_get_os_event_encoding
#define LIBRARY "libpfm.so.4"
#define PFM(function)                                                                                                  \
	(pfm_##function ? pfm_##function : (__typeof__(pfm_##function) *)dlsym(RTLD_DEFAULT, "pfm_" #function))

static bool start_library(void)
{
	return (pfm_initialize || dlopen(LIBRARY, RTLD_LAZY | RTLD_GLOBAL)) && PFM(initialize)() == PFM_SUCCESS;
}

/* libpfm4 also knows the kernel's generic events, which we name ourselves. */
static bool is_vendors(pfm_pmu_t number, pfm_pmu_info_t *pmu)
{
	*pmu = (pfm_pmu_info_t){ .size = sizeof(*pmu) };
	return PFM(get_pmu_info)(number, pmu) == PFM_SUCCESS && pmu->is_present && pmu->type != PFM_PMU_TYPE_OS_GENERIC;
}

bool vendor_event_find(const char *name, struct perf_event_attr *attr)
{
	struct perf_event_attr found = { .size = sizeof(found) };
	pfm_perf_encode_arg_t encoding = { .attr = &found, .size = sizeof(encoding) };
	pfm_event_info_t event = { .size = sizeof(event) };
	pfm_pmu_info_t pmu;

	if (!start_library() ||
	    PFM(get_os_event_encoding)(name, PFM_PLM0 | PFM_PLM3 | PFM_PLMH, PFM_OS_PERF_EVENT, &encoding) !=
		    PFM_SUCCESS ||
	    PFM(get_event_info)(encoding.idx, PFM_OS_PERF_EVENT, &event) != PFM_SUCCESS || !is_vendors(event.pmu, &pmu))
		return false;
	attr->type = found.type;
	attr->config = found.config;
	attr->config1 = found.config1;
	attr->config2 = found.config2;
	attr->exclude_user = found.exclude_user;
	attr->exclude_kernel = found.exclude_kernel;
	attr->exclude_hv = found.exclude_hv && (found.exclude_user || found.exclude_kernel);
	return true;
}

static void visit_event(const char *pmu, int index, vendor_visitor *visit, void *context)
{
	pfm_event_info_t event = { .size = sizeof(event) };
	bool has_masks = false;

	if (PFM(get_event_info)(index, PFM_OS_NONE, &event) != PFM_SUCCESS)
		return;
	for (int i = 0; i < event.nattrs; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof(mask) };

		if (PFM(get_event_attr_info)(index, i, PFM_OS_NONE, &mask) != PFM_SUCCESS ||
		    mask.type != PFM_ATTR_UMASK)
			continue;

		g_autofree char *name = g_strconcat(event.name, ".", mask.name, NULL);

		visit(context, pmu, name, mask.desc);
		has_masks = true;
	}
	if (!has_masks)
		visit(context, pmu, event.name, event.desc);
}

void vendor_events_visit(vendor_visitor *visit, void *context)
{
	pfm_pmu_info_t pmu;

	if (!start_library())
		return;
	/* The library may be newer than its header, and know more PMUs than PFM_PMU_MAX. */
	for (unsigned number = PFM_PMU_NONE; number < 2 * PFM_PMU_MAX; number++)
		if (is_vendors(number, &pmu))
			for (int index = pmu.first_event; index != -1; index = PFM(get_event_next)(index))
				visit_event(pmu.name, index, visit, context);
}
