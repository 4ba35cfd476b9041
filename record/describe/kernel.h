/* The records that say where the kernel's code lay when the recording began. */
#pragma once

#include "format/record.h"

/** Append the mapping of the kernel's image. Its addresses are zero where the kernel hides them. */
void describe_kernel(GByteArray *out, const struct stamp *stamp);

/** Append KSYMBOL for each function of each loaded BPF program. Nothing without the privilege to list them. */
void describe_bpf_programs(GByteArray *out, const struct stamp *stamp);
