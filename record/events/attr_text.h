/* An attr as text, for -vv. */
#pragma once

#include <linux/perf_event.h>

/** "type=1 config=0x2 sample_type=0x107 disabled=1 ...", with the kernel's names and without the fields that are 0. */
char *attr_text(const struct perf_event_attr *attr);
